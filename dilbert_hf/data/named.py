"""Public data sets by name: pinned to commits, checked and cached."""

import logging
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from dilbert_hf.errors import DilbertError

logger = logging.getLogger(__name__)

RETRIES = 2

_HOST = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class PublicFile:
    path: str  # within the data folder
    address: str  # below the host
    sha256: str | None


@dataclass(frozen=True)
class NamedDataset:
    train: PublicFile | None
    test: PublicFile
    categories: str
    raw: PublicFile | None = None
    dev: PublicFile | None = None
    credit: str = ""  # who labelled it
    license: str | None = None
    # Whether every mention of an aspect is marked, or only those that carry an opinion.
    convention: Literal["every", "judged"] = "judged"


_REGISTRY = map(str.split, Path(__file__).with_name("registry.txt").read_text().splitlines())
_FILES = {row[0]: PublicFile(row[0], row[2], row[1]) for row in _REGISTRY if row[0] != "#"}


def _dataset(
    pattern: str, parts: str, credit: str, categories: str, raw: str | None = None
) -> NamedDataset:
    """`parts` are the file names' words for train, dev and test."""
    train, dev, test = (f"labeled/{pattern.format(part)}" for part in parts.split())
    text = _FILES.get(f"unlabeled/{raw}")
    return NamedDataset(_FILES.get(train), _FILES[test], categories, text, _FILES.get(dev), credit)


def _uda(name: str, credit: str, categories: str, raw: str | None = None) -> NamedDataset:
    return _dataset(f"uda/{name}.{{}}.txt", "train - test", credit, categories, raw)


def _dmaste(name: str, categories: str) -> NamedDataset:
    pattern, raw = f"dmaste/{name}/{{}}.txt", f"dmaste/{name}.txt"
    dataset = _dataset(pattern, "train dev test", "Xu et al. 2023", categories, raw)
    return replace(dataset, license="MIT")


def _memd(name: str, categories: str) -> NamedDataset:
    return _dataset(f"memd/{name}/{{}}.json", "Train Dev Test", "Cai et al. 2023", categories)


def _mams(pattern: str, parts: str) -> NamedDataset:
    dataset = _dataset(pattern, parts, "Jiang et al. 2019", _RESTAURANT, "rest.raw")
    return replace(dataset, convention="every")


_SEMEVAL = "Pontiki et al. 2014-16"
# The first two lists are the paper's; the third follows the label names of OATS.
_RESTAURANT = "drinks,food,service,prices,style,location,ambience,quality,restaurant"
_LAPTOP = (
    "cooling,multimedia,warranty,OS,portability,motherboard,support,keyboard,quality,"
    "powersupply,ports,fan,software,memory,battery,graphics,display,usability,price,design,"
    "connectivity,performance,shipping,laptop,disk,hdd,cpu,mouse"
)
_HOTEL = (
    "hotel,rooms,service,location,facilities,room amenities,food,drinks,prices,cleanliness,"
    "comfort,design"
)

DATASETS = {
    "laptops": replace(_uda("laptop", _SEMEVAL, _LAPTOP, "laptops.raw"), convention="every"),
    "restaurants": replace(_uda("rest", _SEMEVAL, _RESTAURANT, "rest.raw"), convention="every"),
    "mams": _mams("dilbert/mams/{}.txt", "train - dev"),
    "mams-xml": replace(_mams("mams/{}.xml", "train val test"), license="Apache-2.0"),
    "hotels": _dataset("oats/hotels.{}.txt", "train - dev", "Chebolu et al. 2024", _HOTEL),
    "memd-hotels": _memd("Hotel", _HOTEL),
    "memd-laptops": _memd("Laptop", _LAPTOP),
    "memd-restaurants": _memd("Restaurant", _RESTAURANT),
    **{
        f"restaurants-{language}": _dataset(
            f"semeval16/{language}/{{}}.xml", "train dev test", "Pontiki et al. 2016", _RESTAURANT
        )
        for language in ("es", "fr", "ru")
    },
    # The lists from here on are model-written.
    "memd-clothing": _memd(
        "Clothing", "shoes,pants,shirt,socks,fit,size,fabric,comfort,color,quality,price,service"
    ),
    "devices": _uda(
        "device",
        "Hu and Liu 2004",
        "battery,sound,picture,screen,software,buttons,size,price,features,lens,storage,remote,"
        "quality,support",
    ),
    "services": _uda(
        "service",
        "Toprak et al. 2010",
        "customer service,website,account,trading,fees,email,groups,features,classes,instructors,"
        "degree,education",
    ),
    "electronics": _dmaste(
        "electronics", "sound,picture,screen,battery,cable,case,software,setup,size,quality,price"
    ),
    "fashion": _dmaste(
        "fashion", "shoes,clothes,jewelry,watch,fit,size,fabric,comfort,color,style,quality,price"
    ),
    "home": _dmaste(
        "home", "tools,lighting,furniture,kitchen,material,assembly,size,design,quality,price"
    ),
    "beauty": _dmaste(
        "beauty", "skin,hair,makeup,scent,color,texture,ingredients,packaging,results,price"
    ),
    "grocery": _dmaste(
        "grocery", "taste,texture,smell,drinks,snacks,ingredients,nutrition,packaging,price"
    ),
}


def resolve(source: str, role: Literal["train", "dev", "test", "text"]) -> list[str]:
    """The files behind `laptops` or `laptops:test`. Any other source, or a real path, is itself.

    Without a part, `role` chooses; "text" is the raw reviews and the train split together.
    """
    if not (name := dataset_name(source)):
        return [source]
    dataset, part = DATASETS[name], source.partition(":")[2] or role
    files = {"train": dataset.train, "dev": dataset.dev, "test": dataset.test, "raw": dataset.raw}
    parts = {key: [file] for key, file in files.items() if file}
    parts["text"] = [*parts.get("raw", []), *parts.get("train", [])]
    if part not in parts:
        raise DilbertError(f"{source}: {name} has the parts {', '.join(parts)}")
    return [str(fetched(file)) for file in parts[part]]


def dataset_name(source: str) -> str | None:
    name = source.partition(":")[0]
    return name if name in DATASETS and not os.path.exists(source) else None


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "dilbert_hf")


def fetched(file: PublicFile) -> Path:
    import pooch

    folder = Path(os.environ.get("DILBERT_DATA") or cache_folder())
    if (path := folder / file.path).exists():
        # A raw file may be a copy from which e-mail addresses were taken out. Labels may not vary.
        is_pinned = file.sha256 and not file.path.startswith("unlabeled/")
        if is_pinned and file.sha256 != pooch.file_hash(str(path)):
            raise DilbertError(f"{path}: its SHA-256 is not that of the published file")
        return path
    url = f"{os.environ.get('DILBERT_DATA_HOST') or _HOST}/{file.address}"
    logger.info("Downloading %s.", url)
    registry, urls = {file.path: file.sha256}, {file.path: url}
    try:
        pooch.Pooch(folder, "", registry, urls, retry_if_failed=RETRIES).fetch(file.path)
    except OSError as error:
        cause = f"the download failed or was dropped ({error})"
        raise DilbertError(f"{url}: {cause}; offline, put the file at {path}") from error
    except ValueError as error:
        raise DilbertError(f"{url}: its SHA-256 is not that of the published file") from error
    path.chmod(path.parent.stat().st_mode & 0o666)  # pooch leaves it to its owner alone
    return path
