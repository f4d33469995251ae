"""Multi-person tracking: follows each body and face, and decides who gets which id."""

from __future__ import annotations

import math
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

from emotion_perception.points.presence import MEMORY_S
from emotion_perception.tracking.appearance import appearance_of
from emotion_perception.tracking.body_track import BodyTrack
from emotion_perception.tracking.camera import Colour
from emotion_perception.tracking.motion import Thumbnail, camera_motion
from emotion_perception.tracking.networks.mesh import Mesh
from emotion_perception.tracking.networks.pose import BlazePose, Pose
from emotion_perception.tracking.networks.regions import Region
from emotion_perception.tracking.person_track import MAX_COAST_S, SAME_HEAD, PersonTrack
from emotion_perception.tracking.search import Detection, Search
from emotion_perception.tracking.search_schedule import SearchSchedule
from emotion_perception.tracking.settings import TrackerSettings

_CHECK_S = 0.19
"""Between two fits of their pose, someone's appearance is checked this often."""

_CONFIRMATION_S = (0.25, 1.5)
"""A doubtful newcomer must be detected twice, at least and at most this far apart."""
_CONFIRMATION_REACH = 4.0
"""And this near, in sides of a face's region."""


@dataclass
class _TimedImage:
    time_s: float
    image: Colour

    @cached_property
    def thumbnail(self) -> Thumbnail:
        return Thumbnail(self.image)


class MultiTracker:
    """Searches the whole image now and then, and runs only the point networks in between."""

    def __init__(self, settings: TrackerSettings) -> None:
        self._settings, self._search = settings, Search(settings)
        self._threads = ThreadPoolExecutor(BlazePose.THREADS, "pose")
        self.id_count = 0
        self.reset()

    def reset(self) -> None:
        """Forget everyone. Ids count on."""
        self._tracks: list[PersonTrack] = []
        self._tentative: list[tuple[float, Region]] = []
        """When and where doubtful newcomers were detected."""
        self._schedule = SearchSchedule(self._settings.search_interval_s)
        self._last: Thumbnail | None = None

    def update(self, time_s: float, image: Colour, nearest: int) -> list[PersonTrack]:
        """Return those who are in the next image. The `nearest` bodies may be fitted in each."""
        now = _TimedImage(time_s, image)
        self._tracks = [track for track in self._tracks if time_s - track.seen_s <= MEMORY_S]
        self._tentative = [t for t in self._tentative if time_s - t[0] <= _CONFIRMATION_S[1]]
        bodies, present = self._count_bodies(), len(self._present())
        self._follow_camera(now)
        poses = self._start_poses(now, nearest)
        meshes = self._fit_meshes(now)
        self._follow_bodies(now, {track: pose.result() for track, pose in poses.items()})
        self._follow_faces(now, meshes)
        self._check_appearances(now)
        lost = self._count_bodies() < bodies or len(self._present()) < present
        self._find_others(now, lost)
        self._last = now.thumbnail if self._tracks and self._settings.bodies else None
        return self._present()

    def _follow_camera(self, now: _TimedImage) -> None:
        if self._last:
            motion = camera_motion(self._last, now.thumbnail, [t.box for t in self._present()])
            if motion is not None:
                for track in self._tracks:
                    track.follow_camera(motion)

    def _start_poses(self, now: _TimedImage, nearest: int) -> dict[PersonTrack, Future[Pose]]:
        """Fit the bodies that need it, in other threads."""
        network, poses = self._search.blazepose, {}
        for rank, track in enumerate(sorted(self._present(), key=lambda t: -t.head.side)):
            if network and (body := track.body):
                # A face that leaves its resting body behind shows that the body has moved.
                left_behind = track.head.distance(body.pose.head) > SAME_HEAD * 0.7
                if body.needs_fit(now.time_s, now.thumbnail, rank < nearest, left_behind):
                    region = track.predict(body.region, now.time_s, body.fitted_s)
                    poses[track] = self._threads.submit(network.fit, now.image, region)
        return poses

    def _fit_meshes(self, now: _TimedImage) -> dict[PersonTrack, Mesh]:
        network = self._search.face_mesh
        return {
            track: network.fit(now.image, track.predict(track.head, now.time_s))
            for track in self._tracks
            if network and track.mesh
        }

    def _follow_bodies(self, now: _TimedImage, poses: dict[PersonTrack, Pose]) -> None:
        bodies = {track: track.body for track in poses}
        for track in poses:
            track.lose_body()
        # When people cross, both regions can settle on the one in front, who was expected there.
        for track in sorted(poses, key=lambda t: t.prediction_error(poses[t].head, now.time_s)):
            body, pose = bodies[track], poses[track]
            if (
                body
                and track.can_reach(pose.head, min(now.time_s - body.fitted_s, MAX_COAST_S))
                and not self._has_body(pose.head)
                and body.take(now.time_s, pose, now.thumbnail)
            ):
                track.body = body

    def _follow_faces(self, now: _TimedImage, meshes: dict[PersonTrack, Mesh]) -> None:
        def doubt(track: PersonTrack) -> tuple[bool, float]:
            mesh = meshes.get(track)
            error = track.prediction_error(mesh.region, now.time_s) if mesh else math.inf
            return track.body is None, error

        followed = sorted(self._present(), key=doubt)
        for track in followed:
            track.mesh = None
        for track in followed:
            track.mesh = self._free_face(meshes.get(track), track.pose)
            if track.pose and not track.mesh and (track in meshes or _is_due(track, now.time_s)):
                mesh = self._search.face_at(now.image, track.pose.head)
                track.mesh = self._free_face(mesh, track.pose)

    def _check_appearances(self, now: _TimedImage) -> None:
        """Lose those whose track has slid onto someone or something else."""
        for track in self._present():
            due = _is_due(track, now.time_s)
            appearance = appearance_of(now.image, track.pose, track.mesh) if due else None
            if appearance and track.looks_unlike(now.time_s, appearance):
                track.lose_body()
                track.mesh = None
            else:
                track.update(now.time_s, appearance)

    def _find_others(self, now: _TimedImage, someone_lost: bool) -> None:
        """Look for newcomers, and for those who were lost."""
        missing = [track for track in self._tracks if not track.present]
        time_s, schedule = now.time_s, self._schedule
        due = someone_lost or any(
            _CONFIRMATION_S[0] <= time_s - since_s
            and schedule.searched_s - since_s < _CONFIRMATION_S[0]
            for since_s, _ in self._tentative
        )
        if not due and schedule.is_time_to_look(time_s):
            boxes = [track.box for track in self._present()]
            due = bool(missing) or schedule.look(time_s, now.thumbnail, boxes)
        if due:
            lost_bodies = (t.lost_body for t in missing if t.lost_body and not t.present)
            for found in self._search.run(
                now.image, self._wants_body, self._wants_face, lost_bodies
            ):
                self._assign(now, found)
            schedule.note_search(time_s, now.thumbnail)
        elif self._search.face_mesh and not self._search.blazepose:
            # With no body to follow, a face that a hand has passed would wait for the next search.
            for track in missing:
                if (mesh := self._search.face_mesh.fit(now.image, track.head)).found:
                    self._assign(now, Detection(mesh.region, mesh=mesh))

    def _assign(self, now: _TimedImage, found: Detection) -> None:
        """Give a detection to someone in view, to someone who was lost, or to a newcomer."""
        time_s, image = now.time_s, now.image
        head, pose, mesh = found.head, found.pose, self._free_face(found.mesh, found.pose)
        if not (pose or mesh) or not self._has_room(head):
            return
        appearance = appearance_of(image, pose, mesh)
        if in_view := [track for track in self._present() if _same(track.head, head)]:
            track = min(in_view, key=lambda track: track.head.distance(head))
            if pose and not track.body and track.looks_unlike(time_s, appearance):
                track.mesh = None  # The face alone had passed for theirs.
                return
        elif not pose and any(at_s == time_s and _same(at, head) for at_s, at in self._tentative):
            return  # Its body has just been found to be nobody's yet.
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
                self._tentative = [t for t in self._tentative if not _same_visitor(t[1], head)]
            else:
                return
        if pose and not track.pose:
            track.body = BodyTrack(time_s, pose, now.thumbnail)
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
        returning = any(
            not t.present and t.can_reach(head, min(time_s - t.seen_s, MAX_COAST_S))
            for t in self._tracks
        )
        # A still image has no second to wait for.
        if self._schedule.searched_s == -math.inf or not (doubtful or returning):
            return True
        self._tentative.append((time_s, head))
        return any(
            time_s - since_s >= _CONFIRMATION_S[0] and _same_visitor(earlier, head)
            for since_s, earlier in self._tentative
        )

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


def _is_due(track: PersonTrack, time_s: float) -> bool:
    """Whether to take a closer look at someone in this image."""
    fitted = track.body is not None and track.body.fitted_s == time_s
    return fitted or time_s - track.checked_s >= _CHECK_S


def _same_visitor(earlier: Region, head: Region) -> bool:
    return head.distance(earlier) < _CONFIRMATION_REACH


def _same(head: Region, other: Region) -> bool:
    return head.distance(other) < SAME_HEAD
