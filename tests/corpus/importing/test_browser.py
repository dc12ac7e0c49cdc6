from tests.corpus.formats import lab_files as lab


def test_a_folder_goes_from_the_browser_to_a_cropped_session(browser, installation, tmp_path):
    lab.dicom(tmp_path / "day/loop.dcm")
    lab.aaa(tmp_path / "day", "long")
    lab.put(tmp_path / "day/long.ult", lab.SCAN_LINES.tobytes() * 15_000)  # more than one piece
    lab.put(tmp_path / "day/empty.wav", "")
    installation.serve()
    page = installation.page(browser)
    page.goto("/import/")
    page.set_input_files("#folder", tmp_path / "day")
    page.get_by_label("Speaker code").fill("C3")
    page.get_by_role("button", name="Check these files").click()
    page.get_by_text("empty.wav is empty.").wait_for()
    page.get_by_role("button", name="Import", exact=True).click()
    page.get_by_text("2 new takes came in; 1 was refused.").wait_for()
    page.get_by_role("link", name="Set-up").click()
    page.get_by_label("Show take").select_option("loop")
    picture = page.locator("svg.croppable").bounding_box()
    page.mouse.move(picture["x"] + picture["width"] / 2, picture["y"] + picture["height"] / 2)
    page.mouse.down()
    page.mouse.move(picture["x"] + picture["width"] + 5, picture["y"] + picture["height"] + 5)
    page.mouse.up()
    page.get_by_role("button", name="Save for the whole session").click()
    page.get_by_text("The set-up was saved").wait_for()
    printed = installation.python(
        "print([round(edge, 1) for edge in Session.objects.get().setup['crop']], "
        "Stream.objects.get(format='aaa').frames)"
    )
    assert (printed, page.errors) == ("[0.5, 0.5, 1.0, 1.0] 150000", [])
