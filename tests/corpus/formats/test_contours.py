import numpy as np
import pytest

from corpus.errors import Refusal
from corpus.formats import contours, samples, splines, tongue
from corpus.formats.folders import find_takes, read_one, read_take
from corpus.formats.records import Setup
from tests.corpus.formats import lab_files as lab


@pytest.mark.parametrize("header", [True, False])
def test_polar_splines_run_from_root_to_tip_in_the_fan(tmp_path, header):
    lab.aaa(tmp_path)
    stream = read_one(lab.splines(tmp_path / "t1_splines.csv", header=header)).stream("contour")
    points = samples.read_contours(stream, Setup())
    assert stream.clock.times() == pytest.approx([0.1, 0.12, 0.14])
    assert points[1, 0] == pytest.approx([41 * np.sin(-0.6), 41 * np.cos(0.6)])
    assert np.isnan(points[:, -1]).all() and np.isfinite(points[:, :-1]).all()
    corrected = samples.read_contours(stream, Setup(mirror=True, samples_per_mm=0.5))
    assert corrected[1, -1] == pytest.approx(points[1, 0] * [-0.5, 0.5])


def test_cartesian_splines_are_the_tongues_columns(tmp_path):
    header = ["Client", "Time of sample in recording", "X0 Palate", "Y0 Palate"]
    header += [f"{axis}{n} Tongue" for n in range(3) for axis in "XY"]
    path = lab.put(tmp_path / "a.tsv", lab.table([header, ["A", 0.5, 9, 9, 1, 2, "*", "*", 5, 6]]))
    np.testing.assert_equal(splines.points(read_one(path).stream("contour")), [[[1, 2], [np.nan] * 2, [5, 6]]])


def test_a_sessions_export_is_shared_out_by_recording_time(tmp_path):
    lab.aaa(tmp_path, "t1", date="16/01/2025 14:39:09")
    lab.aaa(tmp_path, "t2", date="16/01/2025 14:40:00")
    lab.splines(tmp_path / "all.tsv", ["1/16/2025 2:40:00 PM", "1/16/2025 2:50:00 PM"])
    takes = {found.name: read_take(found).stream("contour") for found in find_takes(tmp_path).takes}
    assert {name: stream and stream.clock.frames for name, stream in takes.items()} == {
        "t1": None,
        "t2": 3,
        "all_002": 3,
    }


@pytest.mark.parametrize("header", [True, False])
def test_nameless_splines_keep_their_points(tmp_path, header):
    stream = read_one(lab.splines(tmp_path / "a.csv", header=header)).stream("contour")
    splines.write_nameless(stream.files[0], copy := tmp_path / "b.csv", stream.meta["recording"])
    assert lab.CLIENT not in copy.read_text()
    np.testing.assert_equal(splines.points(read_one(copy).stream("contour")), splines.points(stream))


def test_deeplabcut_points_follow_the_pictures_crop_and_mirror(tmp_path):
    lab.dicom(tmp_path / "t.dcm")
    stream = read_one(lab.deeplabcut(tmp_path / "tDLC_resnet50_x.csv")).stream("contour")
    assert stream.clock.rate == pytest.approx(50)
    assert samples.read_contours(stream, Setup())[0].tolist() == [[20, 30], [36, 10], [52, 20]]
    assert np.isnan(samples.read_contours(stream, Setup())[1, 2]).all()
    turned = samples.read_contours(stream, Setup(crop=(0.25, 0.125, 1, 1), mirror=True))
    assert turned[0].tolist() == [[11, 14], [27, 4], [43, 24]]
    with pytest.raises(Refusal, match="pixels per mm"):
        tongue.tongue_points(stream, Setup())
    assert contours.in_mm(stream, Setup(samples_per_mm=2))[0, 1].tolist() == [18, -5]


def test_tongue_points_hold_still_when_an_end_is_lost():
    line = np.tile(np.column_stack([np.arange(11.0), np.zeros(11)]), (8, 1, 1))
    line[1, 0] = line[2, -2:] = line[3] = np.nan
    tip, middle, back = tongue.along(line)[..., 0]
    np.testing.assert_allclose(tip[:4], [9, 9, np.nan, np.nan])
    np.testing.assert_allclose([middle[:3], back[:3]], [[6.5] * 3, [4] * 3])


@pytest.mark.parametrize(("scale", "known"), [(1, 1.0), (4, None)])
def test_real_contours_with_their_origin_lost_are_put_back_on_the_tongue(shared, scale, known):
    take = read_one(shared / "samples/ultrasound/aaa/File156.ult")
    true = samples.read_contours(take.stream("contour"), Setup())[::8]
    frames = samples.read_frames(take.stream("ultrasound"), Setup())[:183:8]
    moved = true * scale + [70, -20]
    found, *shift = contours.fit_place(moved, frames, samples.fan_of(take.stream("ultrasound"), Setup()), known)
    assert np.nanmean(np.linalg.norm(moved * found + shift - true, axis=-1)) < 2
