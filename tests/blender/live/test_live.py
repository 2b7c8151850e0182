import contextlib
import gzip
import random
import socket
import threading
import time

import bpy
import numpy as np
import pytest

from addon import api
from addon.blender.common import compat
from addon.blender.live.session import LiveSession
from addon.formats.library import Library
from addon.live import sdl
from addon.live.commands import Command
from addon.live.control_mapping import HEADINGS, place_heading
from addon.maths import lengths
from tools.virtual_pad import PLAYSTATION, SWITCH, XBOX, VirtualPad

from ...scripts import STILL
from ..probes import at_frame, vertices


class Stage:
    """A session with a clock of its own."""

    def __init__(self, face, cleanup):
        self.face, self.cleanup, self.now = face, cleanup, 100.0
        self.settings = bpy.context.scene.mien_live
        self.settings.dead_zone, self.settings.curve, self.settings.smoothing = 0.1, 1, 0
        self.settings.port = 0

    def start(self, layout="direct", network=False, script=None):
        self.settings.layout = layout
        bpy.context.window_manager.mien_network.use_network = network
        self.session = LiveSession(bpy.context.scene, self.face, script)
        self.cleanup.callback(self.session.close)
        return self

    def plug(self, *kind, **more):
        self.pad = VirtualPad(*kind, **more, sdl=sdl)
        self.cleanup.callback(self.pad.unplug)
        return self.run()

    def run(self, seconds=0.05, step=0.025):
        for _ in range(round(seconds / step)):
            self.now += step
            self.session.tick(self.now)
        return self

    def move(self, **axes):
        self.pad.move(**axes)
        return self.run()

    def press(self, button):
        for is_down in (1, 0):
            self.pad.button(button, is_down)
            self.run(0.025)
        return self

    def send(self, *packets):
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as client:
            for packet in packets:
                client.sendto(
                    packet if isinstance(packet, bytes) else packet.encode(), self.listener.address
                )
        return self.run()

    @property
    def listener(self):
        return self.session.inputs.network.listener

    def shows(self, pose):
        live = vertices(self.face)
        api.pose(pose, self.face)
        wanted = vertices(self.face)
        self.session.show()
        return lengths(live - wanted).max() < 2e-5

    def key(self, name):
        bpy.context.view_layer.update()
        return self.face.data.shape_keys.key_blocks[name].value


@pytest.fixture
def stage(face, registered):
    with contextlib.ExitStack() as cleanup:
        yield Stage(face, cleanup)


@pytest.mark.parametrize("maker", [XBOX, PLAYSTATION, SWITCH])
def test_every_make_of_pad_gives_one_face_and_neutral_at_rest(stage, maker):
    threads = threading.active_count()
    assert not stage.start().run().session.inputs.pad_name
    assert stage.plug(maker).move(lx=0.05, ry=-0.08).shows({})
    assert stage.move(ly=1, ry=0.55, rt=1).shows({"AU01": 1, "AU05": 0.5, "AU07": 1})
    assert threading.active_count() == threads


def test_the_direct_layers_reach_their_action_units_and_keep_their_pose(stage):
    stage.start().plug()
    reached = set()
    for direction in ("dpup", "dpdown", "dpright"):
        layer = stage.press(direction).session.inputs.mapper.layer
        moves = [({f"{name[0]}t": 1}, drive) for name, drive in layer.triggers.items()]
        for name, stick in layer.sticks.items():
            is_polar = isinstance(stick, list)
            for index, drive in enumerate(stick) if is_polar else stick.items():
                way = place_heading(index, len(stick)) if is_polar else HEADINGS[index]
                moves.append(({f"{name[0]}x": way.real, f"{name[0]}y": way.imag}, drive))
        reached |= {
            drive.name for axes, drive in moves if stage.move(**axes).shows({drive.name: 1})
        }
        stage.move()
    assert len(reached) == 30
    stage.press("dpup").move(lt=1).press("dpdown")
    assert stage.shows({"AU06": 1})
    assert stage.move().press("x").move(ly=1).press("a").move().shows({"AU06": 1, "AU12_L": 1})
    assert stage.press("b").shows({})


def test_keys_stand_in_for_the_pad_and_a_slow_viewport_loses_no_tap(stage):
    keyboard = stage.start().run().session.inputs.keyboard
    keyboard.press("W")
    assert 0 < stage.run(0.1).key("AU01_L") < 0.5
    assert stage.run(0.5).shows({"AU01": 1})
    keyboard.release("W")
    assert stage.run(0.5).shows({})
    for key in "WE":
        keyboard.press(key)
        keyboard.release(key)
    assert stage.run(0.5, step=0.5).shows({"AU01": 1, "AU07": 1})
    assert stage.run(0.5).shows({})


def test_context_emotions_and_mood(stage):
    stage.start("context").plug().press("dpleft")
    assert stage.move(lt=1).shows(api.expression("anger", 0.6) | {"AU04": 1})
    stage.move().press("b")
    stage.settings.layout = "emotion-wheels"
    assert stage.run().move(ly=1, ry=-1).shows(api.blend({"joy": 1, "sadness": 1}))
    stage.settings.layout = "mood"
    stage.move().press("b")
    assert stage.move(lx=1, ry=1).shows({"pleasure": 1, "head_pitch": 20})


def test_an_emotion_is_refined_in_direct_mode_and_saved_and_keyed(stage):
    assert stage.start("emotions").plug().move(ly=1).shows(api.expression("joy"))
    stage.settings.layout = "direct"
    stage.run().move()
    refined = api.expression("joy") | {"AU06_L": 0.5, "AU06_R": 0.5}
    assert stage.move(lt=0.55).shows(api.expression("joy"))
    assert stage.move(lt=1).move(lt=0.55).shows(refined)
    stage.press("leftshoulder").press("y").move()
    bpy.context.scene.frame_set(2)
    assert (api.expression("Pad 1")["AU06_L"], stage.key("AU06_L")) == pytest.approx(
        (0.5, 0.5), abs=1e-3
    )


def test_practice_scores_deviation_and_time(stage):
    stage.start("emotions").plug().press("rightshoulder")
    practice = stage.session.practice
    controls = {
        "joy": {"ly": 1},
        "sadness": {"ly": -1},
        "surprise": {"ry": 1},
        "fear": {"ry": -1},
        "anger": {"lt": 1},
        "disgust": {"rt": 1},
    }
    stage.move(**controls[practice.emotion]).run(2).press("rightshoulder").move().press(
        "rightshoulder"
    )
    good, idle = practice.scores
    assert good.deviation < 0.1 < 2 < idle.deviation
    assert good.seconds == pytest.approx(2.1)


@pytest.mark.parametrize("step", [0.02, 0.25])
def test_a_take_keeps_time_however_slow_the_viewport(stage, step):
    stage.settings.count_in = 1
    bpy.context.scene.frame_set(11)
    stage.start().plug().press("start").run(0.975)
    for seconds in np.arange(step, 2.001, step):
        stage.pad.move(lt=0.1 + 0.9 * min(seconds, 2 - seconds))
        stage.run(step, step)
    stage.pad.unplug()
    stage.run()
    (curve, *_), values = compat.curves_of(bpy.data.actions["Take 1"]), []
    for frame in (11, 23, 35, 47):
        bpy.context.scene.frame_set(frame)
        values.append(stage.key("AU06_L"))
    assert values == pytest.approx([0, 0.5, 1, 0.5], abs=0.02)
    assert len(curve.keyframe_points) < 24


def test_an_overdub_changes_only_what_was_touched(stage):
    api.bake(
        api.parse_fml("<expr type='sadness' value='30'/><talk>Maybe tomorrow, my friend</talk>")
    )
    frames = (3, 20, 27, 46)
    before = [at_frame(stage.face, frame) for frame in frames]
    stage.settings.use_overdub, stage.settings.count_in = True, 0
    bpy.context.scene.frame_set(15)
    stage.start().plug().move(ly=1).press("start").run(0.6).press("start").session.close()
    moved = [
        lengths(at_frame(stage.face, frame) - points)
        for frame, points in zip(frames, before, strict=True)
    ]
    brow, lip = (api.feature_points()[name].vertex for name in ("4.1", "8.2"))
    assert [travel[brow] > 0.002 for travel in moved] == [False, True, True, False]
    assert max(travel[lip] for travel in moved) < 1e-6
    assert "Mien" in bpy.data.actions


def test_a_take_outlives_its_file(stage, library):
    stage.settings.count_in = 0
    stage.start(network=True).plug().press("start").move(lt=1).run(0.5).session.close(
        file_stays=False
    )
    (path,) = (library / "takes").iterdir()
    assert api.perform(api.read(path)).pose(-1) == {"AU06_L": 1, "AU06_R": 1}
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as again:
        again.bind(stage.listener.address)


def test_a_noisy_glove_is_calibrated_and_picks_its_setting(stage):
    stage.settings.glove_device = "Virtual Glove"
    stage.start().plug(is_pad=False)
    noise = random.Random(1)

    def hold(finger, position):
        for _ in range(30):
            for index, value in enumerate(
                [0.4 - 0.9 * (index == finger or finger == "all") for index in range(5)]
                + [position]
            ):
                stage.pad.axis(index, value + noise.uniform(-0.03, 0.03))
            stage.run(0.025)

    hold(None, -0.6)
    stage.session.dispatch(Command.CALIBRATE, stage.now)
    hold(None, -0.6)
    hold("all", 0.6)
    hold(None, 0.1)
    stage.session.dispatch(Command.CALIBRATE, stage.now)
    hold(None, 0.1)
    hold(1, 0.1)
    assert stage.shows({"AU12": 1})
    assert stage.session.inputs.glove.mapper.layer.name == "Mouth corners"
    hold(1, 0.2)
    assert stage.session.inputs.glove.mapper.layer.name == "Mouth corners"


def test_the_network_sends_values_gloves_commands_and_events(stage):
    script = api.parse_fml(STILL + "<excl ev_name='go'><au ev_val='1' type='9'/></excl>")
    stage.start(network=True, script=script)
    assert stage.listener.address[0] == "127.0.0.1"
    assert stage.send("au1=0.5 12_L 1\n").shows({"AU01": 0.5, "AU12_L": 1})
    assert stage.send("reset", "glove 1 0 0 0 0 0").run(0.5).shows({"AU04": 1})
    stage.send(
        "glove 0 0 0 0 0 0",
        "event go 1",
        "<hdmv yaw='10'/>",
        "<FAF name='AU26' value='0.5' persistent='9000'/>",
    )
    for _ in range(30):
        time.sleep(0.01)
        stage.run()
    assert stage.shows({"AU09": 1, "head_yaw": 10, "AU26": 0.5})
    assert not stage.listener.dropped


def test_bad_packets_are_dropped_and_counted_and_read_no_file(stage, tmp_path):
    Library().expressions.save("Mine", {"AU26": 1})
    (tmp_path / "a.tsv").write_text("0\tD\n9\tX\n")
    bad = [
        "AU12 7", "AU12 nan", "AU99 1", "glove 1 2", b"\xff\x00", "", "x" * 9000, "<seq>", "event", "<expr type='Mine'/>",
        f"<talk timings='{tmp_path / 'a.tsv'}'/>", f"<play file='{tmp_path / 'a.tsv'}'/>", "<param name='character' value='worrier'/>",
        "<au type='1' repeat='9999'/>", "<wait duration='50min'/>", f"<talk>{'la ' * 200}</talk>", "<gaze target='Mien Face'/>",
    ]  # fmt: skip
    stage.start(network=True).send(*bad)
    for _ in range(4000):  # Each command waits in proportion to what the one before it cost.
        time.sleep(0.005)
        if stage.run().listener.dropped >= len(bad):
            break
    assert stage.listener.dropped == len(bad)
    assert stage.shows({})
    stage.send(*["AU26 1"] * 1000).run(0.5)
    assert stage.listener.dropped > len(bad) + 30
    assert stage.shows({"AU26": 1})


def test_a_port_in_use_is_a_clear_error(stage):
    stage.settings.port = stage.start(network=True).listener.address[1]
    with pytest.raises(api.MienError, match=f"port {stage.settings.port} is in use"):
        stage.start(network=True)


@pytest.mark.parametrize("count", [120, 1500])
def test_after_a_burst_the_face_has_the_newest_values(stage, count):
    stage.start(network=True).send(
        "AU01 0.5", *(f"AU12 {step / count}" for step in range(count + 1))
    )
    time.sleep(0.05)
    assert (stage.run().session.pose["AU12_L"], stage.session.pose["AU01_L"]) == (1.0, 0.5)


def test_listening_beyond_this_computer_needs_online_access(stage):
    assert not bpy.app.online_access
    bpy.context.window_manager.mien_network.host = "0.0.0.0"
    with pytest.raises(api.MienError, match="Allow Online Access"):
        stage.start(network=True)
    bpy.context.window_manager.mien_network.host = "127.0.0.1"
    assert stage.start(network=True).send("AU12 1").session.pose["AU12_L"] == 1


def test_live_link_faces_own_packets_move_the_face(stage, shared):
    stored = gzip.decompress((shared / "samples/livelink_udp/dao.gesichter").read_bytes())
    packet = stored[9 : 9 + int.from_bytes(stored[5:9], "big")]
    values = np.frombuffer(packet[-244:], ">f4").copy()
    values[[0, 17, 52]] = 0.9, 0.6, 0.2  # These are the left blink, the jaw and the head's yaw.
    stage.start(network=True).send(packet, packet[:-244] + values.tobytes())
    pose = stage.session.inputs.pose()
    assert [pose[name] for name in ("eyeBlinkLeft", "jawOpen", "head_yaw")] == pytest.approx(
        [0.9, 0.6, np.degrees(0.2)], abs=1e-3
    )
    assert stage.key("jawOpen") == pytest.approx(0.6, abs=0.01)
    assert not stage.listener.dropped
    stage.send(*(packet[:length] for length in range(1, len(packet), 9)))
    assert stage.listener.dropped > 30
    stage.send(packet[:-245] + b"\0")
    assert not stage.session.inputs.pose(), "a lost face comes to rest"


def test_a_video_stands_in_for_a_webcam(stage, shared):
    network = bpy.context.window_manager.mien_network
    network.use_camera, network.camera = True, str(shared / "samples/video/face_noface.mov")
    try:
        stage.start()
    finally:
        network.use_camera = False
    rest, until = vertices(stage.face), time.monotonic() + 30
    while lengths(vertices(stage.run().face) - rest).max() < 0.001:
        assert time.monotonic() < until
        time.sleep(0.02)
    stage.session.close()
    assert "Mien camera" not in [thread.name for thread in threading.enumerate()]
