from diabolo.schemas.reading import ColumnFormat, Reading


def test_a_copy_does_not_answer_from_the_originals_cache():
    plain, date = Reading(), ColumnFormat(form="date")
    assert plain.spelling("when").form == "number"
    assert plain.model_copy(update={"spellings": (("when", date),)}).spelling("when") == date
    assert plain.spelling("when").form == "number"
