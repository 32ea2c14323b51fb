"""Find FrameNet 1.7 on this machine, or fetch it."""

import os
import sys
import tarfile
import zipfile
from pathlib import Path

from framellm.errors import FramellmError
from framellm.formats.archives import ZIP_FAULTS
from framellm.progress import bar, log
from framellm.storage import PathLike, atomic, cache_folder, cache_lock, checksum

NAME = "framenet_v17"
NLTK_URL = f"https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/corpora/{NAME}.zip"
NLTK_SHA256 = "22f6aad6fb799ba4dbed0440714e1118442ad7d7345351de37428581284f471c"
CONDA_PACKAGE = "nltk_data ==2022.05.27"
CONDA_SHA256 = "d29646b53ef23631c7ce77058ef4523531b31b307e960c5225a4af2c0690ef3e"
"""Damage may also pass for a password, a method or a version that Python lacks, or a name that does not decode."""

_PACKAGE = "nltk_data.tar.bz2"
_REMEDY = (
    "Check the connection and run the same command again. "
    f"Or download {NAME}.zip on another machine, and pass it with --lexicon or FRAMELLM_LEXICON."
)


def locate(path: PathLike | None = None) -> Path:
    """The user's lexicon, else NLTK's installed copy, else our own download. `FRAMELLM_SOURCE` picks one source."""
    if path := path or os.environ.get("FRAMELLM_LEXICON"):
        return Path(path).expanduser()
    source = _source()
    if source in ("nltk", "conda"):
        return _download()
    if source not in ("", "installed"):
        raise FramellmError(f"FRAMELLM_SOURCE is {source!r}. Set it to installed, nltk or conda, or unset it.")
    if installed := _installed():
        return installed
    if source:
        raise FramellmError(f"No NLTK data folder holds corpora/{NAME}. Set NLTK_DATA, or unset FRAMELLM_SOURCE.")
    return _download()


def mend(source: Path) -> None:
    """If `source` is our own download and is damaged, fetch it again. Too slow for every start, so not in `locate`."""
    archive = _archive()
    if source != archive.resolve():
        return
    with cache_lock(archive):
        if not _intact(archive):
            log.warning("%s is damaged.", archive)
            before = archive.stat()
            _fetch(archive)
            # What is compiled from it goes by its size and its time.
            os.utime(archive, ns=(before.st_atime_ns, before.st_mtime_ns))


def _source() -> str:
    return os.environ.get("FRAMELLM_SOURCE", "").strip().lower()


def _archive() -> Path:
    return cache_folder() / f"{NAME}.zip"


def _intact(archive: Path) -> bool:
    """Unpacking it takes seconds, so that is done only for bytes that have not passed before."""
    passed, now = archive.with_suffix(".crc"), b"%d" % checksum(archive)
    if passed.is_file() and passed.read_bytes() == now:
        return True
    try:
        with zipfile.ZipFile(archive) as opened:
            if opened.testzip() is not None:
                return False
    except ZIP_FAULTS:
        return False
    passed.write_bytes(now)
    return True


def _installed() -> Path | None:
    """Look where NLTK looks."""
    folders = [Path(entry).expanduser() for entry in os.environ.get("NLTK_DATA", "").split(os.pathsep) if entry]
    homes = [Path.home(), sys.prefix, f"{sys.prefix}/share", f"{sys.prefix}/lib"]
    if os.name == "nt":
        homes += [os.environ.get("APPDATA", "C:\\"), "C:\\", "D:\\", "E:\\"]
    else:
        homes += ["/usr/share", "/usr/local/share", "/usr/lib", "/usr/local/lib"]
    folders += [Path(str(home), "nltk_data") for home in homes]
    candidates = (folder / "corpora" / name for folder in folders for name in (NAME, f"{NAME}.zip"))
    return next(filter(os.path.exists, candidates), None)


def _download() -> Path:
    archive = _archive()
    if not zipfile.is_zipfile(archive):
        with cache_lock(archive):
            if not zipfile.is_zipfile(archive):
                _fetch(archive)
    return archive


def _fetch(archive: Path) -> None:
    fetchers, failures = {"nltk": _fetch_nltk, "conda": _fetch_conda}, []
    for name in [_source()] if _source() in fetchers else fetchers:
        try:
            with atomic(archive) as temporary:
                fetchers[name](temporary)
        except (OSError, ValueError) as error:  # pooch raises ValueError for a wrong checksum.
            log.info("That source failed (%s).", type(error).__name__)
            failures.append(f"{name}: {error}")
        else:
            archive.with_suffix(".crc").write_bytes(b"%d" % checksum(archive))
            archive.with_name(_PACKAGE).unlink(missing_ok=True)
            return
    raise FramellmError("\n".join(["Could not fetch FrameNet.", *failures, _REMEDY]))


def _retrieve(url: str, sha256: str, path: Path) -> None:
    import pooch

    pooch.get_logger().setLevel("WARNING")
    with bar("Downloading", "bytes", total=1, unit_scale=True) as progress:
        downloader = pooch.HTTPDownloader(progressbar=progress, chunk_size=2**20, timeout=30)
        pooch.retrieve(url, f"sha256:{sha256}", path.name, path.parent, downloader=downloader)


def _fetch_nltk(archive: Path) -> None:
    log.info("Fetching FrameNet 1.7 (CC BY 3.0) from NLTK's archive, 100 MB, once.")
    _retrieve(NLTK_URL, NLTK_SHA256, archive)


def _conda_url() -> str:
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    from rattler import Gateway
    from rattler.exceptions import GatewayError

    async def query() -> list[str]:
        gateway = Gateway(cache_dir=cache_folder() / "conda")
        found = await gateway.query(["conda-forge"], ["linux-64"], [CONDA_PACKAGE], recursive=False)
        return [r.url for records in found for r in records if r.sha256 and r.sha256.hex() == CONDA_SHA256]

    try:
        # A notebook already runs an event loop in this thread.
        with ThreadPoolExecutor(1) as pool:
            urls = pool.submit(asyncio.run, query()).result()
    except GatewayError as error:
        raise OSError(str(error)) from error
    if not urls:
        raise OSError(f"conda-forge does not list {CONDA_PACKAGE}")
    return urls[0]


def _fetch_conda(archive: Path) -> None:
    """The package stays until the archive is whole, so a stop while unpacking costs no second download."""
    from pooch import file_hash

    package = cache_folder() / _PACKAGE
    if not package.is_file() or file_hash(str(package)) != CONDA_SHA256:
        log.info("Fetching FrameNet 1.7 (CC BY 3.0) from conda-forge's nltk_data, 496 MB, once.")
        with atomic(package) as temporary:
            _retrieve(_conda_url(), CONDA_SHA256, temporary)
    repack(package, archive)


def repack(package: Path, archive: Path) -> None:
    """Stream FrameNet alone out of the conda package, which would unpack to 3.6 GB."""
    prefix = "lib/nltk_data/corpora/"
    with (
        package.open("rb") as raw,
        tarfile.open(fileobj=raw, mode="r:bz2") as tar,
        zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as out,
        bar("Unpacking", "bytes", total=package.stat().st_size, unit_scale=True) as progress,
    ):
        for member in tar:
            if member.name.startswith(f"{prefix}{NAME}/") and (file := tar.extractfile(member)):
                out.writestr(member.name.removeprefix(prefix), file.read())
            progress.update(raw.tell() - progress.n)
