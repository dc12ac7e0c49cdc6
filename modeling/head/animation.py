"""What the talking head shows for a stored take, and where that comes from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from corpus.errors import Refusal
from corpus.formats.records import StreamKind
from corpus.formats.sensors import TONGUE
from corpus.models import Utterance
from modeling import inputs, loading, mapping, references, versions
from modeling.core.head.scene import Scene, State, state_of
from modeling.head import anatomies
from modeling.speech import inferring, sources

MEASURED = {"ema": "Measured by EMA", "contour": "From the tracked contour"}


@dataclass(frozen=True, eq=False)
class Animation:
    """Each array has a row for each grid frame. Sensors are placed in the head, as `Scene.rows` takes them."""

    scene: Scene
    source: str
    sensors: NDArray
    states: NDArray
    uncertainty: NDArray
    target: NDArray | None

    def rows(self, frames: NDArray) -> NDArray:
        """The scene's rows at these grid frames. The last pose is held."""
        own = np.minimum(frames, len(self.sensors) - 1)
        target = None if self.target is None else self.target[np.minimum(frames, len(self.target) - 1)]
        return self.scene.rows(self.sensors[own], self.states[own], self.uncertainty[own], target)


def stamp(utterance: Utterance) -> str:
    """Changes when the take's animation would."""
    speaker = utterance.session.speaker
    voices = sorted(speaker.speech_results.filter(kind__in=["voice", "reference"]).values_list("fingerprint"))
    made_from = [row and row.pk for row in (versions.in_use(speaker), references.for_speaker(speaker))]
    return inputs.digest(made_from, voices, utterance.revision, inputs.signature(utterance))[:24]


def of(utterance: Utterance) -> Animation:
    """From the best source that the take has. With none, a Refusal says what is missing."""
    kinds = {stream.kind for stream in utterance.streams.all()}
    if animation := _measured(utterance, "ema") or _predicted(utterance) or _measured(utterance, "contour"):
        return animation
    if kinds == {"audio"}:
        return _inferred(utterance)
    if "ultrasound" in kinds:
        if references.for_speaker(utterance.session.speaker) is None:
            raise Refusal("No tongue model yet: the corpus needs a reference speaker first.")
        raise Refusal("No tongue model yet. It appears here once some takes are marked valid.")
    if "ema" in kinds:
        raise Refusal("No sensor is named as one on the tongue: name them in the session's equipment set-up.")
    raise Refusal("This take has no ultrasound, EMA or sound to show the tongue from.")


def _measured(utterance: Utterance, kind: StreamKind) -> Animation | None:
    if not any(stream.kind == kind for stream in utterance.streams.all()):
        return None
    points, speaker = anatomies.measured_points(utterance, kind), utterance.session.speaker
    if np.isfinite(points[:, : 2 * len(TONGUE) : 2]).any(axis=0).sum() < 2:
        return None
    own = references.latest(speaker) if kind == anatomies.measured_by(speaker) else None
    anatomy = anatomies.of_reference(own) if own else anatomies.of_session(utterance.session, kind)
    columns = [column for column, values in zip(anatomies.COLUMNS, points.T, strict=True) if np.isfinite(values).any()]
    sensors, zeros = anatomy.place(points, anatomies.COLUMNS), np.zeros(len(points))
    return Animation(Scene(anatomy, columns), MEASURED[kind], sensors, zeros + State.SURE, zeros, _target(utterance))


def _predicted(utterance: Utterance) -> Animation | None:
    version = versions.in_use(utterance.session.speaker)
    if version is None or (mapped := mapping.predict(utterance, version)) is None:
        return None
    scene = Scene(anatomies.of_model(version), loading.model(version).columns)
    source = f"Predicted from ultrasound, model {version.number}"
    states = state_of(mapped.contact, mapped.unlike)
    return Animation(scene, source, scene.place(mapped.points), states, mapped.uncertainty, _target(utterance))


def _inferred(utterance: Utterance) -> Animation:
    speaker = utterance.session.speaker
    if (source := sources.for_speaker(speaker)) is None:
        raise Refusal("This take has only sound. To infer a tongue from it, the corpus needs a speaker with EMA.")
    if (inferred := inferring.infer(utterance)) is None:
        raise Refusal("This take has only sound. Its tongue needs a model of the voice: Jobs says how that stands.")
    points, columns = inferred
    scene, zeros = Scene(anatomies.of_speaker(source), columns), np.zeros(len(points))
    caption = "Inferred from the sound alone: a rough guide"
    return Animation(scene, caption, scene.place(points), zeros + State.SURE, zeros, _target(utterance))


def _target(utterance: Utterance) -> NDArray | None:
    """The reference saying the same prompt, in step with this take. A reference is not its own target."""
    row = references.for_speaker(utterance.session.speaker)
    if row is None or row.speaker == utterance.session.speaker or (points := mapping.target(utterance)) is None:
        return None
    return anatomies.of_reference(row).place(points, loading.reference(row).all_columns)
