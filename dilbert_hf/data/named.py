"""The benchmark's public data sets by name: pinned to commits, checked and cached."""

import hashlib
import logging
import os
import shutil
import urllib.request
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from dilbert_hf.errors import DilbertError

logger = logging.getLogger(__name__)

_HOST = "https://raw.githubusercontent.com"
_UDA = "NUSTM/BERT-UDA/09cb5ddf13f9f90268425c0edacb6cebe9c56ca4/datasets"
_DILBERT = "tonylekhtman/DILBERT/d1e3dc80516e904e2139dee22ef15007f154d6f0"
_OATS = "RiTUAL-UH/OATS-ABSA/2089631462f06fc0d0ac07186fa65236e19784ce/data/hotels/quads"


@dataclass(frozen=True)
class PublicFile:
    path: str  # within the data folder
    address: str  # below the host
    sha256: str | None


@dataclass(frozen=True)
class NamedDataset:
    train: PublicFile
    test: PublicFile
    categories: str
    raw: PublicFile | None = None


def _uda(name: str, sha256: str) -> PublicFile:
    return PublicFile(f"labeled/uda/{name}.txt", f"{_UDA}/{name}.txt", sha256)


def _mams(name: str, sha256: str) -> PublicFile:
    address = f"{_DILBERT}/ae_files/mams/{name}.txt"
    return PublicFile(f"labeled/dilbert/mams/{name}.txt", address, sha256)


def _oats(name: str, sha256: str) -> PublicFile:
    return PublicFile(f"labeled/oats/hotels.{name}.txt", f"{_OATS}/{name}.txt", sha256)


def _raw(name: str) -> PublicFile:
    # No checksum is known: the project's results rest on copies with e-mail addresses replaced.
    return PublicFile(f"unlabeled/{name}.raw", f"{_DILBERT}/unlabeled_data/{name}.raw", None)


_RESTAURANT_CATEGORIES = "drinks,food,service,prices,style,location,ambience,quality,restaurant"

DATASETS = {
    "laptops": NamedDataset(
        _uda("laptop.train", "31e16a78abcd7807afb1be6315334219b37b3ed7213b4846ca15845530775f14"),
        _uda("laptop.test", "51db6b8353b224ff6d211e22802f465bd05952ff4daa9373b9aaa4f3be2c2dba"),
        "cooling,multimedia,warranty,OS,portability,motherboard,support,keyboard,quality,"
        "powersupply,ports,fan,software,memory,battery,graphics,display,usability,price,design,"
        "connectivity,performance,shipping,laptop,disk,hdd,cpu,mouse",
        _raw("laptops"),
    ),
    "restaurants": NamedDataset(
        _uda("rest.train", "482221b1188d300000b0b5b94f6cd8ceca46ced317d590329172558b08b9d32d"),
        _uda("rest.test", "0f963c8e2c6c142f4089da4ff141b054a57801fc3b3dc4ae5a283bbfc3f996ba"),
        _RESTAURANT_CATEGORIES,
        _raw("rest"),
    ),
    "mams": NamedDataset(
        _mams("train", "5456184439987419e4120e4011ee3c733d9fee3a5a6c99f712773439f85dd86f"),
        _mams("dev", "f5ca4ec3b969b45a4cb64dd60bd6dcc4112275ac7bdb6ffd280f374b35a11234"),
        _RESTAURANT_CATEGORIES,
        _raw("rest"),
    ),
    "hotels": NamedDataset(
        _oats("train", "df0cc3166c3374df312bfb8aa304b983897bccdef534d248541bf84577827283"),
        _oats("dev", "ff6d3b96fd75bf0ac4271e953add62f8b467976d4a0393ccc5278d258333a21c"),
        "hotel,rooms,service,location,facilities,room amenities,food,drinks,prices,cleanliness,"
        "comfort,design",
    ),
    # These two have no published categories. Theirs are model-written, from their commonest words.
    "devices": NamedDataset(
        _uda("device.train", "07c74827d656367a1f734e2f0a37fdee3a0f321ed0b2d4a8ec0d7e5df74bc0c5"),
        _uda("device.test", "10ddc4fef5edd075b1ac70a04bde2d0e315c16e050cedfef13bac160a98d6976"),
        "battery,sound,picture,screen,software,buttons,size,price,features,lens,storage,remote,"
        "quality,support",
    ),
    "services": NamedDataset(
        _uda("service.train", "989e96d7e848ae71fa84deec982432cf6e32052528b02158878c6a0f31159c33"),
        _uda("service.test", "4839f93ab1849d02948351a4b3b3904c9b0c763e791d32e34e2d5ec187452bfb"),
        "customer service,website,account,trading,fees,email,groups,features,classes,instructors,"
        "degree,education",
    ),
}


def resolve(source: str, role: Literal["train", "test", "text"]) -> list[str]:
    """The files behind `laptops` or `laptops:test`. Any other source, or a real path, is itself.

    Without a part, `role` chooses; "text" is the raw reviews and the train split together.
    """
    name, _, part = source.partition(":")
    if name not in DATASETS or Path(source).exists():
        return [source]
    dataset = DATASETS[name]
    parts = {"train": [dataset.train], "test": [dataset.test]}
    parts |= {"raw": [dataset.raw]} if dataset.raw else {}
    parts["text"] = [*parts.get("raw", []), dataset.train]
    if (part or role) not in parts:
        raise DilbertError(f"{source}: {name} has the parts {', '.join(parts)}")
    return [str(_fetch(file)) for file in parts[part or role]]


def dataset_name(source: str) -> str | None:
    name = source.partition(":")[0]
    return name if name in DATASETS and not Path(source).exists() else None


def _fetch(file: PublicFile) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "dilbert_hf")
    path = Path(os.environ.get("DILBERT_DATA") or cache, file.path)
    if path.exists():
        _check(path, file, str(path))
        return path
    url = f"{os.environ.get('DILBERT_DATA_HOST') or _HOST}/{file.address}"
    logger.info("Downloading %s.", url)
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        try:
            with urllib.request.urlopen(url, timeout=60) as reply, draft.open("wb") as content:
                shutil.copyfileobj(reply, content)
                if reply.length:
                    raise HTTPException("the connection was dropped")
        except (OSError, HTTPException) as error:
            raise DilbertError(f"{url}: {error}; offline, put the file at {path}") from error
        _check(draft, file, url)
        draft.replace(path)
    return path


def _check(path: Path, file: PublicFile, name: str) -> None:
    if file.sha256 not in (None, hashlib.sha256(path.read_bytes()).hexdigest()):
        raise DilbertError(f"{name}: its SHA-256 is not that of the published file")
