"""Checks that several tests share."""


def assert_every_start_has_its_end(events):
    """Events with `person_id`, `event` and `label` nest as visits that hold episodes."""
    running = {}
    for each in events:
        kind, _, edge = each.event.partition("_")
        if each.event == "entered":
            assert each.person_id not in running
            running[each.person_id] = {}
        elif each.event == "left":
            assert running.pop(each.person_id) == {}
        elif edge == "started":
            assert kind not in running[each.person_id]
            running[each.person_id][kind] = each.label
        else:
            assert running[each.person_id].pop(kind) == each.label
    assert running == {}


def said(emotions):
    """What was said and when, in a form that compares equal."""
    return [
        (e.stamp_ns, e.person_id, e.tracked, e.source, e.label, e.probabilities) for e in emotions
    ]


def commonest(emotions):
    labels = [emotion.label for emotion in emotions if emotion.label != "unknown"]
    return max(set(labels), key=labels.count)
