import pytest

from dilbert_hf import DilbertError
from dilbert_hf.data.categories import read_categories


def test_categories(write):
    expected = ["FOOD QUALITY", "room amenities", "Price"]
    content = "# ours\r\nFOOD#QUALITY\r\n\r\n room_amenities \r\nPrice\r\nprice\r\n"
    assert read_categories(str(write("c.txt", content.encode("utf-16")))) == expected
    assert read_categories("FOOD#QUALITY, room_amenities,,Price,price") == expected
    with pytest.raises(DilbertError, match="no category names"):
        read_categories(" , ")


def test_category_files_of_other_kinds(write):
    for name, content in [("a.json", '["food", "service"]'), ("a.csv", "Category\nfood\nservice")]:
        assert read_categories(str(write(name, content))) == ["food", "service"]
    for wrong, cause in [
        ("data/cats", "no such"),
        (write("b.csv", "name,count\nfood,2"), "columns"),
    ]:
        with pytest.raises(DilbertError, match=cause):
            read_categories(str(wrong))
