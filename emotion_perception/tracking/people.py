"""Multi-person tracking: follows each body and face, and decides who gets which id."""

from __future__ import annotations

import math
from collections.abc import Iterator

from emotion_perception.points.presence import MEMORY_S
from emotion_perception.tracking.appearance import appearance_of
from emotion_perception.tracking.camera import Colour
from emotion_perception.tracking.networks.mesh import FaceMesh, Mesh
from emotion_perception.tracking.networks.pose import BlazePose, Pose
from emotion_perception.tracking.networks.regions import Region
from emotion_perception.tracking.person_track import SAME_HEAD, PersonTrack
from emotion_perception.tracking.search import Detection, Search
from emotion_perception.tracking.settings import TrackerSettings

_CONFIRMATION_S = (0.25, 1.5)
"""A doubtful newcomer must be detected twice, at least and at most this far apart."""
_CONFIRMATION_REACH = 4.0
"""And this near, in sides of a face's region."""


class MultiTracker:
    """Searches the whole image now and then, and runs only the point networks in between."""

    def __init__(self, settings: TrackerSettings) -> None:
        self._settings, self._search = settings, Search(settings)
        self.id_count = 0
        self.reset()

    def reset(self) -> None:
        """Forget everyone. Ids count on."""
        self._tracks: list[PersonTrack] = []
        self._tentative: list[tuple[float, Region]] = []
        """When and where doubtful newcomers were detected."""
        self._searched_s = -math.inf

    def update(self, time_s: float, image: Colour) -> list[PersonTrack]:
        """Return those who are in the next image."""
        self._tracks = [track for track in self._tracks if time_s - track.seen_s <= MEMORY_S]
        bodies, present = self._count_bodies(), len(self._present())
        if self._search.blazepose:
            self._follow_bodies(time_s, image, self._search.blazepose)
        if self._search.face_mesh:
            self._follow_faces(time_s, image, self._search.face_mesh)
        for track in self._present():
            appearance = appearance_of(image, track.pose, track.mesh)
            if track.looks_unlike(time_s, appearance):
                track.pose = track.mesh = None
            else:
                track.update(time_s, appearance)

        lost = self._count_bodies() < bodies or len(self._present()) < present
        interval_s = self._settings.search_interval_s
        if self._tentative:
            interval_s = min(interval_s, TrackerSettings.search_interval_s)
        if lost or time_s - self._searched_s >= interval_s:
            self._tentative = [t for t in self._tentative if time_s - t[0] <= _CONFIRMATION_S[1]]
            lost_bodies = self._lost_bodies()
            for found in self._search.run(image, self._wants_body, self._wants_face, lost_bodies):
                self._assign(time_s, image, found)
            self._searched_s = time_s
        elif self._search.face_mesh and not self._search.blazepose:
            # With no body to follow, a face that a hand has passed would wait for the next search.
            for track in [track for track in self._tracks if not track.present]:
                if (mesh := self._search.face_mesh.fit(image, track.head)).found:
                    self._assign(time_s, image, Detection(mesh.region, mesh=mesh))
        return self._present()

    def _follow_bodies(self, time_s: float, image: Colour, network: BlazePose) -> None:
        followed = []
        for track in self._tracks:
            if track.pose and track.body:
                pose = network.fit(image, track.predict(track.body, time_s))
                followed.append((track.prediction_error(pose.head, time_s), track, pose))
                track.pose = None
        # When people cross, both regions can settle on the one in front, who was expected there.
        for _, track, pose in sorted(followed, key=lambda entry: entry[0]):
            plausible = pose.found and track.can_reach(pose.head, time_s)
            if plausible and track.keeps_heat(time_s, pose) and not self._has_body(pose.head):
                track.set_pose(time_s, pose)

    def _follow_faces(self, time_s: float, image: Colour, network: FaceMesh) -> None:
        followed = []
        for track in self._present():
            mesh = network.fit(image, track.predict(track.head, time_s)) if track.mesh else None
            error = track.prediction_error(mesh.region, time_s) if mesh else math.inf
            followed.append(((track.pose is None, error), track, mesh))
            track.mesh = None
        for _, track, mesh in sorted(followed, key=lambda entry: entry[0]):
            track.mesh = self._free_face(mesh, track.pose)
            if track.pose and not track.mesh:
                mesh = self._search.face_at(image, track.pose.head)
                track.mesh = self._free_face(mesh, track.pose)

    def _assign(self, time_s: float, image: Colour, found: Detection) -> None:
        """Give a detection to someone in view, to someone who was lost, or to a newcomer."""
        head, pose, mesh = found.head, found.pose, self._free_face(found.mesh, found.pose)
        if not (pose or mesh) or not self._has_room(head):
            return
        appearance = appearance_of(image, pose, mesh)
        if in_view := [track for track in self._present() if _same(track.head, head)]:
            track = min(in_view, key=lambda track: track.head.distance(head))
        elif pose and not pose.is_clear:
            return
        else:
            lost = (track for track in self._tracks if not track.present)
            costs = {track: track.match_cost(time_s, head, appearance) for track in lost}
            if min(costs.values(), default=math.inf) < math.inf:
                track = min(costs, key=costs.__getitem__)
            elif self._confirm(time_s, image, found):
                self.id_count += 1
                person_id = f"person{self.id_count}"
                track = PersonTrack(person_id, time_s, head, appearance, self._settings.smoothing)
                self._tracks.append(track)
            else:
                return
        if pose and not track.pose:
            track.start_body(time_s, pose)
        track.mesh = track.mesh or mesh
        track.update(time_s, appearance)

    def _confirm(self, time_s: float, image: Colour, found: Detection) -> bool:
        """Whether a detection that matches no track is surely a new person."""
        network, head = self._search.blazepose, found.head
        doubtful = found.pose and not found.pose.is_certain
        if (
            found.pose
            and doubtful
            and network
            and not network.fit_mirrored(image, found.pose).is_clear
        ):
            return False
        # Someone who comes out from behind a thing has some of its colours at first.
        returning = any(not t.present and t.can_reach(head, time_s) for t in self._tracks)
        first_image = self._searched_s == -math.inf
        if first_image or not (doubtful or returning):
            return True
        for since_s, earlier in self._tentative:
            if (
                time_s - since_s >= _CONFIRMATION_S[0]
                and head.distance(earlier) < _CONFIRMATION_REACH
            ):
                return True
        self._tentative.append((time_s, head))
        return False

    def _lost_bodies(self) -> Iterator[Region]:
        """Where each body was that is still missing when its turn comes."""
        return (track.body for track in self._tracks[:] if track.body and not track.present)

    def _present(self) -> list[PersonTrack]:
        return [track for track in self._tracks if track.present]

    def _count_bodies(self) -> int:
        return sum(track.pose is not None for track in self._tracks)

    def _free_face(self, mesh: Mesh | None, pose: Pose | None) -> Mesh | None:
        """The mesh, if it is a face, nobody else's, and on the body's head if there is one."""
        if mesh is None or not mesh.found or self._has_face(mesh.region):
            return None
        return mesh if pose is None or _same(mesh.region, pose.head) else None

    def _wants_body(self, head: Region) -> bool:
        return not self._has_body(head) and self._has_room(head)

    def _wants_face(self, head: Region) -> bool:
        return not self._has_face(head) and self._has_room(head)

    def _has_body(self, head: Region) -> bool:
        return any(track.pose and _same(track.pose.head, head) for track in self._tracks)

    def _has_face(self, head: Region) -> bool:
        return any(track.mesh and _same(track.mesh.region, head) for track in self._tracks)

    def _has_room(self, head: Region) -> bool:
        present = self._present()
        return len(present) < self._settings.max_people or any(_same(t.head, head) for t in present)


def _same(head: Region, other: Region) -> bool:
    return head.distance(other) < SAME_HEAD
