"""From a live frame to the talking head's outlines, with one version of a speaker's model."""

import struct
from typing import Any

import numpy as np

from corpus.errors import Refusal
from modeling import loading, references
from modeling.core.head.scene import Scene, packed, state_of
from modeling.core.head.targets import typical_poses
from modeling.core.tracker import Tracker
from modeling.core.warming import warm_up
from modeling.head import anatomies
from modeling.live import geometry
from modeling.live.doubt import ProbeDoubt
from modeling.models import ModelVersion

STAMP = struct.Struct("<d")  # a frame starts with its time in seconds
HEADER = struct.Struct("<d8f")  # an answer starts with that time, six coils' values, and the probe's shift or zeros


class Follower:
    def __init__(self, version: ModelVersion, frames: geometry.Geometry) -> None:
        model = loading.model(version)
        geometry.check_known(frames.fan, geometry.learnt_from(version), any_fan=model.anatomy is not None)
        self.version, self.frames = version, frames
        self.scene = Scene(anatomies.of_model(version), model.columns)
        self.description = {"version": version.number, "scene": self.scene.describe(), "targets": self._targets()}
        warm_up()
        self.tracker, self.doubt = Tracker(model, frames.fan), ProbeDoubt(model, frames.fan)

    def _targets(self) -> dict[str, Any]:
        """For each of the reference's sounds, the outline of its usual tongue."""
        if (row := self.version.reference or references.for_speaker(self.version.speaker)) is None:
            return {}
        reference = loading.reference(row)
        phones, poses = typical_poses(reference.measured.points, reference.measured.phones)
        placed, zeros = anatomies.of_reference(row).place(poses, reference.all_columns), np.zeros(len(poses))
        outlines = self.scene.rows(placed, zeros, zeros)[:, slice(*self.scene.places["tongue"])]
        return dict(zip(phones, outlines.round(1).tolist(), strict=True))

    def answer(self, message: bytes) -> bytes:
        """HEADER and a packed row of the scene, for STAMP and a frame's pixels."""
        if len(message) != STAMP.size + self.frames.size or not abs(time := STAMP.unpack_from(message)[0]) < 1e10:
            raise Refusal("A frame must have a time, and the size that was announced.")
        frame = np.frombuffer(message, np.uint8, offset=STAMP.size).reshape(self.frames.shape)
        found = self.tracker.step(frame, time)
        state = np.maximum(state_of([found.contact], [found.unlike]), self.doubt.state(frame, time, found))
        row = self.scene.rows(self.scene.place(found.points[None]), state, np.array([found.uncertainty]))
        shift = (found.shift.mm, found.shift.degrees) if found.shift.moved else (0, 0)
        return HEADER.pack(time, *found.points[:6], *shift) + packed(row)
