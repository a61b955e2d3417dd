import pytest

from reflexbox.sandbox.secrets import hidden, looks_secret, mask, mask_text

SECRET_NAMES = """password DB_PASSWORD apiKey APIKey 'X-Auth-Token' password_hash SECRET_KEY client_secret HTTP_COOKIE
pwd authorization AWS_SECRET_ACCESS_KEY self._token csrftoken password2 card_number"""


@pytest.mark.parametrize("name", SECRET_NAMES.split())
def test_names_that_look_secret(name):
    assert looks_secret(name)


@pytest.mark.parametrize("name", ["key", "keys", "tokens", "token_count", "author", "passed", "compass", "value", ""])
def test_names_that_do_not(name):
    assert not looks_secret(name)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("User(name='a', password='it\\'s')", "User(name='a', password=*)"),
        ('{"db": {"credentials": {"a": ["}"]}, "port": 1}}', '{"db": {"credentials": *, "port": 1}}'),
        ('Config{token: Some("x"), n: 1}', "Config{token: *, n: 1}"),
        ('Login { password: Secret { inner: "x" }, n: 1 }', "Login { password: *, n: 1 }"),
        ("[(b'authorization', b'Bearer x'), (b'host', b'h')]", "[(b'authorization', *), (b'host', b'h')]"),
        ("Authorization: Bearer abc.def", "Authorization: *"),
        ("GET /a?api_key=abc&page=2", "GET /a?api_key=*&page=2"),
        ("redis://:abc@host/0", "redis://:*@host/0"),
        ("Map(1) { 'secret' => 'cut off", "Map(1) { 'secret' => *"),
        ("User(password=None)", None),
        ("['password', 'email', 'name']", None),
        ("invalid token: expired", None),
        ("WHERE token = ? AND pwd = %s AND secret = %(secret)s AND api_key = $1::VARCHAR", None),
        ("WHERE pwd = $2b$12$abc AND token = '%s'", "WHERE pwd = * AND token = *"),
    ],
)
def test_secrets_inside_printed_values(text, shown):
    assert mask_text(text) == (shown or text).replace("*", "<masked>")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("next_token", "'while'"),
        ("token", "'('"),
        ("token", "Token::Comma"),
        ("token", '{type: "code", raw: "", text: "let a"}'),
        ("self._token", "Token(type='NAME', value='total', lineno=3)"),
        ("token", "Token(is_group=False, ttype=Name, value='db')"),
        ("token", 'lexer.Token{Text: "total", Pos: 4}'),
        ("parser", "Parser(token=Token(value='x', pos=4), depth=1)"),
    ],
)
def test_a_parsers_token_is_no_secret(name, value):
    assert mask(name, value) == value and not hidden(name, value)


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ("'Abc'", "*"),
        ("Xy9z", "*"),
        ('Some("x, a=b")', "*"),
        ("'Xy(a=b)'", "*"),
        ("Token(raw='a line=1')", "Token(raw=*)"),
        ("Token(type='bearer', value='a, b=c', user=None)", "Token(type='bearer', value=*, user=None)"),
        ("Token(type='abc', pin=1234, extra={}, inner=Key(a='x'))", "Token(type=*, pin=*, extra={}, inner=*)"),
        ('Login { name: "", pin: Some(1234) }', 'Login(name="", pin=*)'),
        ("Token(type='pat', value='f3a9c1e07b2d44')", "Token(type=*, value=*)"),
        ("Token(key=<Key 1234 owner=ann>, b=1)", "Token(key=*)"),
    ],
)
def test_any_other_token_is_masked_but_for_its_outline(value, shown):
    assert mask("token", value) == shown.replace("*", "<masked>")


def test_a_secret_in_a_parsers_token_is_masked_all_the_same():
    assert mask_text("token=Token(line=1, password='x')") == "token=Token(line=1, password=<masked>)"
    assert mask_text("/page?token=Hunter&b=1") == "/page?token=<masked>&b=1"


def test_a_missing_secret_shows_and_a_present_one_is_known_elsewhere():
    assert (mask("token", "None"), mask("token", "''"), mask("token", "'abc'")) == ("None", "''", "<masked>")
    assert hidden("user", "User(name='someone', password='swordfish', pwd='ab')") == {"swordfish"}
