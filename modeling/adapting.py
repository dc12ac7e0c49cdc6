"""Adapting the reference to a speaker's valid takes."""

import shutil
from dataclasses import asdict
from typing import Any

from django.db import transaction

from annotation import enrollment
from corpus import jobs, storage
from corpus.errors import Refusal
from corpus.models import Utterance
from modeling import inputs, loading, references, tasks, versions
from modeling.core import adaptation, warming
from modeling.models import Choice, Reference
from modeling.signals import model_adapted


def adapt(run: jobs.Run, method: str = "", reference: int | None = None, fresh: bool = False) -> dict[str, Any]:
    """Brings the speaker's model up to date. `reference` is the id of a reference speaker.

    A run that names a method was asked for by a person: its model is put in use, and later runs are made the same way.
    """
    speaker, asked = run.speaker, bool(method)
    method = method or Choice.objects.filter(speaker=speaker).values_list("method", flat=True).first() or "default"
    adaptation.check_method(method)
    excluded = enrollment.valid_takes(speaker)
    if not excluded:
        raise Refusal(f"{speaker} has no take that is marked valid.")
    row = references.for_speaker(speaker, reference)
    if row is None:
        raise Refusal("There is no such reference yet: train one first, on a speaker with ultrasound and EMA.")

    utterances = inputs.among(speaker, excluded)
    fingerprint, version = inputs.fingerprint(utterances, excluded, row.pk, method), versions.latest(speaker)
    if version and version.fingerprint == fingerprint and not fresh:
        loading.model(version)
        changed, outcome = False, f"Nothing has changed, so {version} was loaded"
    else:
        fields = _fit(run, row, utterances, excluded, method, fresh)
        with transaction.atomic():
            version = versions.add(speaker, fingerprint=fingerprint, **fields)
            Choice.objects.filter(speaker=speaker).update(method=method, reference_speaker=row.speaker)
            jobs.enqueue(tasks.measure, speaker, delay=1)
            model_adapted.send(None, version=version)
        shutil.rmtree(storage.folder("cache", speaker) / "predicted", ignore_errors=True)
        changed, outcome = True, f"Made {version}"
    if asked:
        versions.use(speaker, None)

    names = {utterance.pk: inputs.take_id(utterance) for utterance in utterances}
    left_out = [{"take": names.get(t["id"]), "reason": t["reason"]} for t in version.takes if not t["used"]]
    note = f"; {len(left_out)} left out" if left_out else ""
    run.progress(1, f"{outcome}: {version.seconds:.1f} s of speech from {len(version.used)} takes{note}.")
    return {
        "speaker": speaker.code,
        "version": version.number,
        "changed": changed,
        "method": method,
        "reference": row.speaker.code,
        "seconds": round(version.seconds, 2),
        "takes": len(version.used),
        "left_out": left_out,
        "suspect": [names.get(take["id"]) for take in version.takes if take["suspect"]],
    }


def _fit(
    run: jobs.Run, row: Reference, utterances: list[Utterance], excluded: inputs.Excluded, method: str, fresh: bool
) -> dict[str, Any]:
    """The fields of a new `ModelVersion`. A take that cannot be read is left out."""
    takes, reports = [], {}
    for index, utterance in enumerate(utterances):
        run.progress(0.5 * index / len(utterances), "Reading the takes")
        try:
            takes.append(inputs.as_take(utterance, excluded[utterance.pk], fresh))
        except Refusal as refusal:
            reports[inputs.take_id(utterance)] = adaptation.TakeReport("", False, reason=str(refusal))
    run.progress(0.5, "Aligning and adapting")
    made = adaptation.adapt(loading.reference(row), takes, method)
    reports |= {report.id: report for report in made.takes}
    return {
        "file": loading.store(run.speaker, "model", made.model),
        "reference": row,
        "method": method,
        "settings": made.settings,
        "seconds": made.seconds,
        "takes": [asdict(reports[inputs.take_id(u)]) | {"id": u.pk, "excluded": excluded[u.pk]} for u in utterances],
    }


def warm_up() -> None:
    warming.warm_up()
    if row := Reference.objects.select_related("file").order_by("pk").last():
        loading.reference(row)
