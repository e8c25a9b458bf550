import pytest

from thoughtbox_reasoning.retrieval import MAX_CANDIDATES, LexicalIndex, term_set, terms


def index_of(*texts, author="other"):
    index = LexicalIndex()
    for text in texts:
        index.add(text, term_set(text), author)
    return index


def nearest(index, text, author="me"):
    return [document for document, _ in index.nearest(term_set(text), author)]


def test_an_identifier_gives_its_parts_and_itself_in_any_spelling():
    assert terms("Editor.edit_file()") == ["editor", "edit", "file", "editfil"]
    assert terms("editFile") == terms("EditFile") == terms("EDIT_FILE") == terms("edit_file")
    assert terms("HTTPServer")[:2] == ["http", "server"]


def test_endings_stop_words_and_symbols_do_not_count():
    assert terms("¬(the pools aren't “exhausted”)") == terms("pool exhaustion") == ["pool", "exhaust"]
    assert terms("¬ ∧ — _ ... \ud800") == []


@pytest.mark.parametrize(
    ("earlier", "later", "unrelated"),
    [
        (
            "Editor.edit_file no longer exists",
            "Editor.edit_file takes one filename",
            "the file server is slow",
        ),
        ("the pool is exhausted", "the connection pool has plenty of free slots", "the deploy went out"),
        ("пул соединений исчерпан", "в пуле есть свободные соединения", "диск заполнен логами"),
        ("数据库连接池已经耗尽", "连接池还有很多空闲连接", "今天天气很好"),
        ("接続プールは枯渇している", "接続プールに空きがある", "昨日は雨だった"),
        ("연결 풀이 고갈되었다", "연결 풀이 아직 넉넉하다", "배포가 끝났다"),
        ("कनेक्शन पूल भर चुका है", "कनेक्शन पूल खाली है", "कल बारिश हुई थी"),
    ],
)
def test_it_finds_the_text_on_the_same_subject_and_no_other(earlier, later, unrelated):
    assert nearest(index_of(earlier, unrelated), later) == [earlier]


def test_one_shared_word_is_not_enough():
    assert nearest(index_of("the DNS server answers quickly"), "the database server ran out of disk") == []


def test_a_rare_term_outweighs_common_ones():
    common = [f"the gateway retries route_{number}" for number in range(3 * MAX_CANDIDATES)]
    index = index_of("the gateway ignores keepalive", *common)

    assert nearest(index, "the gateway retries with keepalive")[0] == "the gateway ignores keepalive"


def test_an_authors_own_texts_neither_show_nor_crowd_out_anothers():
    index = index_of("the gateway timeout is long")
    for number in range(3 * MAX_CANDIDATES):
        index.add(number, term_set("the gateway timeout is long"), "me")

    assert nearest(index, "a long gateway timeout") == ["the gateway timeout is long"]


def test_a_removed_text_is_not_found():
    index = index_of("the pool is exhausted", "the pool was exhausted at noon")
    index.remove("the pool is exhausted", "other")

    assert nearest(index, "pool exhaustion") == ["the pool was exhausted at noon"]
