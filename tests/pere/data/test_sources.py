import hashlib
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from pere.core.errors import MissingDataError
from pere.data.sources import SOURCES, Download, Source, ensure_files


@pytest.fixture
def served(tmp_path):
    """A loopback server with an archive and a plain file. Returns a maker of downloads."""
    (root := tmp_path / "served").mkdir()
    (root / "plain.txt").write_text("plain")
    with zipfile.ZipFile(root / "set.zip", "w") as archive:
        archive.writestr("inner/a.dat", "first")
        archive.writestr("inner/b.dat", "second")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=root)) as server:
        threading.Thread(target=partial(server.serve_forever, 0.01), daemon=True).start()

        def download(name, md5=None):
            md5 = md5 or hashlib.md5((root / name).read_bytes()).hexdigest()
            return Download(f"http://127.0.0.1:{server.server_port}/{name}", md5)

        yield download
        server.shutdown()


def test_missing_files_are_fetched_and_those_in_place_are_kept(served, tmp_path):
    source = Source(print, {"a.dat": served("set.zip"), "b.dat": served("set.zip"), "c": served("plain.txt")})
    (folder := tmp_path / "set").mkdir()
    (folder / "b.dat").write_text("mine")
    assert [path.read_text() for path in ensure_files(source, folder)] == ["first", "mine", "plain"]
    assert len(list(folder.iterdir())) == 3


@pytest.mark.parametrize(("name", "cause"), [("set.zip", "checksum"), ("gone.zip", "HTTPError")])
def test_a_failed_download_leaves_nothing_and_says_what_to_put_where(served, tmp_path, name, cause):
    with pytest.raises(MissingDataError, match=f"{cause}.*Put a.dat in .*set, from http"):
        ensure_files(Source(print, {"a.dat": served(name, "0" * 32)}), tmp_path / "set")
    assert not (tmp_path / "set").exists()


def test_a_set_with_no_address_names_its_files(tmp_path):
    with pytest.raises(MissingDataError, match=r"local files only\. Put train\.txt and test\.txt in"):
        ensure_files(SOURCES["amazon-book-kgat"], tmp_path / "amazon-book-kgat")


def test_the_registered_checksums_are_those_of_the_published_gowalla(real_data):
    folder = real_data("gowalla")
    for name, download in SOURCES["gowalla"].files.items():
        assert hashlib.md5((folder / name).read_bytes()).hexdigest() == download.md5
