import psutil
import requests


def test_a_server_signs_in_once_by_link_and_leaves_no_process_behind(installation):
    installation.serve()
    assert requests.get(installation.url, allow_redirects=False).headers["Location"].startswith("/login/")
    link = installation.login_link()
    assert "Speakers" in installation.client(link=link).get(installation.url).text
    assert requests.get(link).status_code == 404
    assert requests.get(f"{installation.url}/static/corpus/base.css").ok

    children = psutil.Process(installation.server.pid).children(recursive=True)
    assert len(children) >= 4
    installation.stop()
    assert not any(child.is_running() for child in children)
