import gzip
import io

import numpy as np
import pytest
import svgelements
from numpy.testing import assert_allclose
from scipy.spatial import KDTree
from svg.path import parse_path

from shoal.motions.svg.reading import read_path_data, read_svg_file

NAMESPACES = (
    'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
    'xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape"'
)


def points_on(pieces, count=33):
    u = np.linspace(0, 1, count)[:, None]
    weights = np.hstack([(1 - u) ** 3, 3 * u * (1 - u) ** 2, 3 * u**2 * (1 - u), u**3])
    return (weights @ pieces).reshape(-1, 2)


def ends(pieces):
    return pieces[:, [0, 3]].reshape(-1, 4).round(9).tolist()


def document(body, root=""):
    return f"<svg {NAMESPACES} {root}>{body}</svg>"


@pytest.fixture
def read(tmp_path):
    def read(content, id=None):
        file = tmp_path / "drawing.svg"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_svg_file(file, id)

    return read


def test_lines_and_quadratics_are_exact_and_a_moveto_is_a_gap():
    assert read_path_data("M1 2h3 m0 4 q3 3 6 0").tolist() == [
        [[1, 2], [2, 2], [3, 2], [4, 2]],
        [[4, 6], [6, 8], [8, 8], [10, 6]],
    ]


def test_numbers_may_be_packed():
    assert ends(read_path_data("M.5.5-1-1e1,2.,3E+0z")) == [
        [0.5, 0.5, -1, -10],
        [-1, -10, 2, 3],
        [2, 3, 0.5, 0.5],
    ]


def test_packed_arc_flags():
    points = points_on(read_path_data("M0 0A50 50 0 01100 0"), 500)
    assert points[-1].tolist() == [100, 0]
    assert points[:, 1].min() == pytest.approx(-50)
    assert np.hypot(*np.diff(points, axis=0).T).sum() == pytest.approx(157.0796, abs=1e-4)
    assert np.abs(np.hypot(*(points - (50, 0)).T) - 50).max() < 50e-7


@pytest.mark.parametrize("seed", range(20))
def test_arcs_match_the_standards_centre_form(seed):
    random = np.random.default_rng(seed)
    x, y, rx, ry, tilt, to_x, to_y = random.uniform(1, 100, 7)
    text = f"M{x} {y}A{rx} {ry} {tilt * 4} {seed % 2} {seed // 2 % 2} {to_x} {to_y}"
    pieces, arc = read_path_data(text), parse_path(text)[1]
    expected = [arc.point((k + 0.5) / len(pieces)) for k in range(len(pieces))]
    assert_allclose(points_on(pieces, 3)[1::3] @ (1, 1j), expected, atol=1e-4)


def test_degenerate_arcs_and_closings():
    assert ends(read_path_data("M0 0A0 5 0 0 1 9 0 A5 5 0 1 1 9 0")) == [[0, 0, 9, 0]]
    assert_allclose(read_path_data("M0 0A1e15 1e15 0 0 1 9 0"), read_path_data("M0 0H9"), atol=1e-9)
    assert len(read_path_data("m.3 0 l.1 1 .2 1 -.3 -2z")) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "nothing is drawn"),
        ("M5 5", "nothing is drawn"),
        ("L5 5", "must start with a moveto"),
        ("M0 0 X 5 5", "character 6: unexpected 'X 5 5'"),
        ("M0 0 L5 5 6", "character 11: L needs x y"),
        ("M0 0 L5 5 C", "found the end"),
        ("M0 0 L5 5 Z 6 6", "unexpected '6 6'"),
        ("M0 0 L5 \N{MINUS SIGN}5", "L needs x y"),
        ("M0 0 A5 5 0 2 0 9 9", "flags of 0 or 1"),
        ("M0 0 L1e999 0", "too large"),
        ("M0 0 A1e-300 1e-300 0 0 0 9 9", "too small"),
        ("M0 0" + "h1" * 100_001, "more than 100,000"),
    ],
    ids=lambda value: value[:24],
)
def test_malformed_path_data_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        read_path_data(text)


@pytest.mark.parametrize(
    "root",
    [
        'width="210mm" height="297mm" viewBox="0 0 210 297"',
        'width="400" height="100" viewBox="-10,5,50,50"',
        'width="4in" height="100pt" viewBox="0 0 50 50" preserveAspectRatio="xMaxYMin slice"',
        'width="400" height="100" viewBox="0 0 50 50" preserveAspectRatio="none"',
        'viewBox="10 10 50 50"',
    ],
)
@pytest.mark.parametrize(
    "shape",
    [
        '<path d="m5 5c10 0 10 10 20 10s9 9 3 9q1 5 4 2t4 4z"/>',
        '<rect x="1" y="2" width="20" height="10"/>',
        '<rect x="1" y="2" width="20" height="10" rx="3"/>',
        '<circle cx="9" cy="8" r="7"/>',
        '<ellipse cx="9" cy="8" rx="7" ry="3"/>',
        '<line x1="1" y1="2" x2="3" y2="9"/>',
        '<polygon points="1,1 9,2 5,8"/>',
        '<defs><polyline id="a" points="1,1 9,2 5,8"/></defs><use xlink:href="#a" x="4" y="-2"/>',
    ],
)
def test_shapes_transforms_and_viewboxes_agree_with_another_reader(read, root, shape):
    inner = f'<g transform="matrix(1 .2 -.3 1.1 4 5) skewX(10),skewY(-5) translate(2)">{shape}</g>'
    text = document(f'<g transform="translate(3,4) rotate(30 5 6) scale(1.5 -1)">{inner}</g>', root)
    (other,) = [
        each
        for each in svgelements.SVG.parse(io.StringIO(text), reify=False).elements()
        if isinstance(each, svgelements.Shape)
    ]
    drawn = [s for s in other.segments(transformed=False) if not isinstance(s, svgelements.Move)]
    expected = np.array([tuple(s.point(u) * other.transform) for s in drawn for u in np.linspace(0, 1, 9)])
    points = points_on(read(text), 2001)
    assert KDTree(points).query(expected)[0].max() < 0.2
    assert_allclose(points[[0, -1]], expected[[0, -1]], rtol=1e-5, atol=1e-3)


LAYERS = document(
    """
    <defs><clipPath id="clip"><rect width="9" height="9"/></clipPath>
    <marker><path d="M0 0H7"/></marker></defs>
    <g id="layer1" inkscape:label="Routes" transform="translate(0 10)" clip-path="url(#clip)">
      <path id="path1" inkscape:label="süd" d="M0 0H1"/><text>title</text><path id="path2" d="M0 0H2"/>
    </g>
    <g style="opacity:1; display: none" transform="translate(0 20)"><path id="draft" d="M0 0H3"/></g>
    """
)


def test_only_visible_shapes_are_drawn(read):
    assert ends(read(LAYERS)) == [[0, 10, 1, 10], [0, 10, 2, 10]]


def test_choice_by_id_or_label(read):
    assert ends(read(LAYERS, "path2")) == [[0, 10, 2, 10]]
    assert ends(read(LAYERS, "süd")) == [[0, 10, 1, 10]]
    assert ends(read(LAYERS, "draft")) == [[0, 20, 3, 20]]
    assert len(read(LAYERS, "Routes")) == 2
    with pytest.raises(ValueError, match=r"drawing\.svg: unknown id 'drafts'; did you mean 'draft'"):
        read(LAYERS, "drafts")


def test_a_frames_backdrop_is_not_part_of_the_path(read):
    backdrop, root = (
        '<rect width="80" height="60" fill="white"/>',
        'width="80" height="60" viewBox="0 0 80 60"',
    )
    assert ends(read(document(backdrop + '<path d="M1 1H5"/>', root))) == [[1, 1, 5, 1]]
    assert len(read(document(backdrop, root))) == 4


ROUTE, STRAY, PAGE = '<path d="M0 0H10"/>', '<path d="M0 0V90"/>', 'width="100" height="100"'


@pytest.mark.parametrize(
    ("root", "backdrop"),
    [
        (PAGE, f'<rect {PAGE} style="fill:#fff;stroke:none"/>'),
        (PAGE, f'<rect {PAGE} style="stroke: none" stroke="red"/>'),
        (PAGE, f'<rect {PAGE} fill="black"/><g><rect {PAGE} fill="white"/></g>'),
        (PAGE, '<rect x="-9" y=".01" width="200" height="99.98"/>'),
        (PAGE, '<rect width="50" height="50" rx="4" transform="scale(2)"/>'),
        (PAGE, '<path fill="#fff" d="M0 0h100v100H0z"/>'),
        (PAGE + ' stroke="red"', f'<rect {PAGE} fill="white"/>'),
        ('viewBox="-50 -50 100 100"', f'<rect x="-50" y="-50" {PAGE}/>'),
        ('viewBox="-50 -50 100 100"', '<rect width="100%" height="100%"/>'),
    ],
)
def test_backdrops_are_left_out_however_they_are_written(read, root, backdrop):
    assert len(read(document(backdrop + ROUTE, root))) == len(read(document(ROUTE + backdrop, root))) == 1


@pytest.mark.parametrize(
    "border",
    [
        f'<rect {PAGE} stroke="red"/>',
        f'<style>.a {{ stroke: red }}</style><rect class="a" {PAGE}/>',
        f'<g stroke="red" fill="none"><rect {PAGE}/></g>',
        '<rect width="100" height="90"/>',
        '<path d="M0 0h100v100H0z"/>',
        '<path fill="red" d="M50 0l50 50-50 50-50-50z"/>',
    ],
)
def test_a_shape_as_large_as_the_page_may_be_a_route(read, border):
    assert len(read(document(border + ROUTE, PAGE))) == 5


@pytest.mark.parametrize(
    "body",
    [
        f'<style>.st0{{display:none;}}</style><g class="st1 st0">{STRAY}</g>{ROUTE}',
        f'<g id="a">{STRAY}</g>{ROUTE}<defs><style><![CDATA[ x, #a > path {{ DISPLAY: None }} ]]></style></defs>',
        f'<style>g{{display:none!important}}</style><g style="display:inline">{STRAY}</g>{ROUTE}',
        f'<style>#a{{display:inline}} g{{display:none}}</style><g>{STRAY}</g><g id="a" display="none">{ROUTE}</g>',
        f"<style>@media screen{{g{{display:none}}}} @media print{{*{{display:none}}}}</style><g>{STRAY}</g>{ROUTE}",
        f"<style>path:hover, path::after {{display:none}} ?? {{display:none}} }}</style>{ROUTE}",
        f'<path visibility="hidden" d="M0 0V90"/>{ROUTE}',
        f'<g style="visibility:collapse">{STRAY}<g visibility="visible">{ROUTE}</g></g>',
        f'<g style="/* display:none */">{ROUTE}</g>',
        """<path d="M0 0V90" style="d: path('M0 0H10')"/>""",
    ],
)
def test_css_and_visibility_decide_what_is_drawn(read, body):
    assert ends(read(document(body))) == [[0, 0, 10, 0]]


def test_a_hidden_layer_can_still_be_chosen(read):
    layer = f'<style>#a{{display:none;visibility:hidden}}</style><g id="a">{ROUTE}</g>'
    assert ends(read(document(layer), "a")) == [[0, 0, 10, 0]]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ('style="transform: scale(2)" transform="scale(5)"', "scale(2)"),
        ('style="transform: none" transform="scale(5)"', ""),
        ('style="transform: translate(1in, 10%) rotate(.25turn)"', "translate(96 5) rotate(90)"),
        ('style="transform: translateY(50%) scaleX(2) skewY(9deg)"', "translate(0 25) scale(2 1) skewY(9)"),
        ('style="transform: translate3d(1px, 2px, 0); transform-box: fill-box"', "translate(1 2)"),
        ('style="transform: matrix(1, 2, 3, 4, 5, 6)"', "matrix(1 2 3 4 5 6)"),
        ('transform="rotate(30)" transform-origin="7 8"', "rotate(30 7 8)"),
        ('transform="rotate(30)" style="transform-origin: center"', "rotate(30 100 25)"),
        ('style="transform: rotate(30deg); transform-origin: bottom left"', "rotate(30 0 50)"),
    ],
)
def test_css_transforms_and_origins(read, written, meant):
    def drawn(attributes):
        return read(document(f'<path d="M1 2L10 5" {attributes}/>', 'viewBox="0 0 200 50"'))

    assert_allclose(drawn(written), drawn(f'transform="{meant}"'), atol=1e-9)


def test_a_file_and_an_id_of_the_wrong_type_are_named(read):
    with pytest.raises(TypeError, match="id must be text, not 1"):
        read(LAYERS, 1)
    with pytest.raises(TypeError, match="file must be"):
        read_svg_file(None)


def test_symbols_and_percentages(read):
    symbol = '<symbol id="s" viewBox="0 0 10 10"><line x2="100%" y2="50%"/></symbol>'
    assert ends(read(document(symbol + '<use href="#s" x="5" width="40" height="40"/>'))) == [[5, 0, 45, 20]]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows(read, encoding):
    assert np.array_equal(read(LAYERS.replace("\n", "\r\n").encode(encoding), "süd"), read(LAYERS, "süd"))


def test_plain_entities_as_illustrator_writes_them(read):
    doctype = '<!DOCTYPE svg [<!ENTITY ns "http://www.w3.org/2000/svg">]>'
    assert ends(read(doctype + '<svg xmlns="&ns;"><path d="M0 0H1"/></svg>')) == [[0, 0, 1, 0]]


def test_any_namespace_prefixes(read):
    body = '<ns0:defs><ns0:path id="a" d="M0 0H1"/></ns0:defs><ns0:use ns1:href="#a" y="2"/>'
    assert ends(read(f'<ns0:svg xmlns:ns0="http://www.w3.org/2000/svg">{body}</ns0:svg>')) == [[0, 2, 1, 2]]


def doubling(first, step):
    return first + "".join(step.format(new=k + 1, old=k) for k in range(40))


USE_BOMB = doubling('<g id="a0"/>', '<g id="a{new}"><use href="#a{old}"/><use href="#a{old}"/></g>')
ENTITY_BOMB = doubling('<!ENTITY a0 "x">', '<!ENTITY a{new} "&a{old};&a{old};">')


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not an SVG file"),
        ("<html/>", "root element is 'html'"),
        (document("<path>"), "mismatched tag"),
        (document("<text>fish</text>"), "convert any text"),
        (document('<path id="p" d="M0 0L1 1 2"/>'), "<path id='p'>: path data"),
        (document('<circle r="3,5"/>'), "r='3,5' is not a length"),
        (document('<path d="M0 0H1" transform="scale(2) turn(4)"/>'), "malformed.*turn"),
        (document('<g style="transform: rotateX(9deg)"/>'), "CSS transform 'rotatex"),
        (document('<g style="transform: scale(var(--k))"/>'), "CSS transform 'scale"),
        (document('<g style="transform: scale(2); transform-box: fill-box"/>'), "transform-box 'fill-box'"),
        (document('<g transform="scale(2)" transform-origin="middle"/>'), "transform-origin 'middle'"),
        (document('<g style="rotate: 9deg"/>'), "CSS property rotate"),
        (document(f"<style>a {'g ' * 20}{{display:none}}</style>" + "<g>" * 60 + "</g>" * 60), "too intricate"),
        (document(f"<style>{'g ' * 900}{{display:none}}</style>"), "too intricate"),
        (document('<path d="M0 0H1"/>', 'viewBox="0 0 0 9"'), "viewBox"),
        (document('<use href="other.svg#a"/>'), "another file, 'other.svg'; copy"),
        (document('<g id="a"><use href="#a"/></g>'), "refers to itself"),
        (document(USE_BOMB), "with <use> expanded"),
        (f"<!DOCTYPE svg [{ENTITY_BOMB}]><svg>&a40;</svg>", "entity"),
        ('<!DOCTYPE svg [<!ENTITY a SYSTEM "drawing.svg">]><svg>&a;</svg>', "entity"),
        (document("<g>" * 500 + "</g>" * 500), "nested"),
        (document("<g/>" * 20_000), "more than 20,000 elements"),
        (document(" " * 5_000_000), "larger than 5 MB"),
    ],
    ids=lambda value: value[-24:],
)
def test_bad_files_are_refused_by_name(read, text, message):
    with pytest.raises(ValueError, match=rf"drawing\.svg: .*{message}"):
        read(text)


@pytest.mark.parametrize(
    "unseen",
    [
        '<g opacity="0"><path d="M0 0V90" stroke="red"/></g>',
        '<path d="M0 0V90" style="opacity: 0.0"/>',
        '<path d="M0 0V90" fill="none"/>',
        '<path d="M0 0V90" fill-opacity="0%" stroke="red" stroke-width="0px"/>',
        '<path d="M0 0h100v100H0z"/>',
        '<g fill="#fff"><path d="M0 0h100v100H0z"/></g>',
        f'<rect {PAGE} style="fill:#fff;stroke:#000;stroke-opacity:0"/>',
        f'<rect {PAGE} stroke="transparent"/>',
    ],
)
def test_what_leaves_no_mark_is_left_out_beside_a_stroke(read, unseen):
    route = '<path d="M0 0H10" stroke="red" stroke-width="0.5" opacity=".05"/>'
    assert ends(read(document(unseen + route, PAGE))) == [[0, 0, 10, 0]]


def test_unpainted_shapes_are_read_if_there_are_no_others(read):
    assert len(read(document(f'<rect {PAGE} fill="white"/><g fill="none">{ROUTE}{STRAY}</g>', PAGE))) == 2


def test_a_chosen_group_has_its_ancestors_paint(read):
    body = f'<g stroke="red"><g id="a" fill="none">{ROUTE}<path stroke="blue" d="M0 0V9"/></g></g>'
    assert len(read(document(body, 'width="10rem" height="9ex"'), "a")) == 2


def length_of(pieces):
    return np.hypot(*np.diff(points_on(pieces, 400).reshape(len(pieces), -1, 2), axis=1).T).sum()


@pytest.mark.parametrize("radii", ["-40 40", "40-40", "-40,-40", "-4e1+40", "40\f40"])
def test_the_signs_of_an_arcs_radii_are_dropped(radii):
    assert length_of(read_path_data(f"M0 0A{radii} 0 0 1 80 0 {radii} 0 0 1 0 0")) == pytest.approx(80 * np.pi)


LINE = '<line x2="70"/>'


@pytest.mark.parametrize(
    ("body", "length"),
    [
        ('<circle r="50" rx="10" ry="10"/>', 100 * np.pi),
        ('<ellipse r="50" rx="-3" ry="10"/>', 20 * np.pi),
        ('<rect width="20" height="20" rx="auto" ry="10"/>', 20 * np.pi),
        ('<line x2="10"/><svg width="40" height="20"><rect width="40" height="20"/></svg>', 130),
        ('<line x2="10"/><svg width="40" height="20"><rect width="100%" height="100%"/></svg>', 130),
        ('<line x2="10"/><rect width="200" height="100" transform="scale(.1)"/>', 70),
        (
            '<line x2="10"/><rect x="-80" y="-80" width="160" height="160" transform="translate(100 50) rotate(45)"/>',
            650,
        ),
        ('<line x2="5em" font-size="10"/>', 50),
        ('<g style="font: italic 700 20px/3 serif"><g font-size="50%"><line x2="5EM" font-size="2em"/></g></g>', 100),
        ('<g font-size="large"><line x2="2ex" font-size="nonsense"/></g>', 18),
        ('<defs><line id="a" x2="1em"/></defs><use href="#a" font-size="30pt"/>', 40),
        ('<style>svg { font-size: 10px }</style><line x2="3rem" font-size="99"/>', 30),
        ('<line x2="10vw"/>', 20),
        ('<svg width="9" height="9"><line x2="10vh"/><line x2="10vmax"/></svg>', 30),
        ('<line x2="1in"/><line x2="101.6Q"/>', 192),
        (f'<switch><path requiredExtensions="urn:other" d="M0 0H9"/>{LINE}{STRAY}</switch>', 70),
        (f'<switch><title/><g requiredExtensions="">{STRAY}</g><g systemLanguage="fr">{STRAY}</g>{LINE}</switch>', 70),
        (f'<switch><g systemLanguage="de, en-GB" requiredFeatures="any">{LINE}</g>{STRAY}</switch>', 70),
        (f'<switch><foreignObject/>{STRAY}</switch><switch><g display="none"/>{STRAY}</switch>{LINE}', 70),
        ('<g xmlns:s="http://www.w3.org/2000/svg"><s:line x2="30"/></g><line x2="40"/><s:line x2="9"/>', 70),
    ],
)
def test_lengths_are_those_that_a_browser_draws(read, body, length):
    assert length_of(read(document(body, 'width="200" height="100"'))) == pytest.approx(length, rel=1e-6)


@pytest.mark.parametrize(
    "nothing",
    [
        '<x:path xmlns:x="urn:other" d="M0 0V90"/>',
        f'<g xmlns="urn:other">{STRAY}</g>',
        '<path xmlns="" d="M0 0V90"/>',
        '<inkscape:path d="M0 0V90"/>',
        "<inkscape:style>line { display: none }</inkscape:style>",
        '<style media="print">line { display: none }</style>',
        '<use/><use href=""/><use href="#"/><use xlink:href="#gone"/>',
        '<defs><path id="a" d="M0 0V90"/></defs><use inkscape:href="#a"/>',
        '<path d="none"/><path/><path d="M0 0V90" style="d: none"/><polygon/>',
        '<circle rx="9" ry="9"/>',
        '<path d="M0 0V90" requiredExtensions="urn:other"/>',
        '<path d="M0 0V90" display=" None "/><path d="M0 0V90" opacity="-1"/><path d="M0 0V90" opacity="0e0"/>',
        '<path d="M0 0V90" transform="scale(0 1)"/>',
        f'<svg width="0">{STRAY}</svg><svg viewBox="0 0 0 9">{STRAY}</svg>',
        '<g fill="none"><path d="M0 0V90" fill="null" stroke="null"/></g>',
        '<g stroke="red" fill="none"><path d="M0 0V90" stroke="initial"/></g>',
        '<g color="transparent"><path d="M0 0V90" fill="currentColor"/></g>',
        *(
            f'<path d="M0 0V90" fill="{clear}"/>'
            for clear in ("rgba(9,9,9,0)", "RGB(0 0 0 / 0%)", "hsla(0,0%,0%,0.0)", "#fff0", "#12345600", "url(#gone)")
        ),
    ],
)
def test_what_a_browser_does_not_draw_is_left_out(read, nothing):
    assert ends(read(document(nothing + LINE))) == [[0, 0, 70, 0]]


@pytest.mark.parametrize(
    "paint", ["rgba(0,0,0,.1)", "#000", "url(#Glow)", "url('#Glow')", "url(#gone) red", "var(--ink)", "currentColor"]
)
def test_any_paint_that_shows_counts(read, paint):
    body = f'<linearGradient id="Glow"/><path d="M0 0V90" style="fill: none; stroke: {paint}"/>{LINE}'
    assert len(read(document(body))) == 2


@pytest.mark.parametrize(
    ("root", "scale"),
    [
        ('width="400" height="auto"', 4),
        ('width="auto" height="100"', 2),
        ('width="100%" height="100"', 2),
        ('width="100vw" height="100vh"', 1),
        ('width="100vw"', 1),
        ('width="auto" height="auto"', 1),
        ('width="20em" font-size="15"', 3),
        ('width="100" style="width: 500px; height: auto"', 5),
    ],
)
def test_a_roots_size_follows_its_view_box_where_it_is_not_fixed(read, root, scale):
    assert ends(read(document(LINE, f'viewBox="0 0 100 50" {root}'))) == [[0, 0, 70 * scale, 0]]


@pytest.mark.parametrize(
    "link",
    ['href="#a b" xlink:href="#c"', 'xlink:href="#c" href="#a b"', 'href=" #a%20b"', 'href="drawing.svg#a b"'],
)
def test_links_as_a_browser_follows_them(read, link):
    body = f'<defs><line id="a b" x2="70"/><line id="c" x2="9"/></defs><use {link}/>'
    assert ends(read(document(body))) == [[0, 0, 70, 0]]


def saved_as(encoding, declared=None):
    return f'<?xml version="1.0" encoding="{declared or encoding}"?>{LAYERS}'.encode(encoding, "replace")


@pytest.mark.parametrize(
    "data",
    [saved_as("windows-1252"), saved_as("utf8"), saved_as("utf-16", "UTF-8"), saved_as("utf-8-sig", "ISO-8859-1")],
    ids=["windows-1252", "utf8", "utf-16", "utf-8-sig"],
)
def test_declared_encodings_and_byte_order_marks(read, data):
    assert ends(read(data, "süd")) == [[0, 10, 1, 10]]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (gzip.compress(LAYERS.encode()), "compressed.*svgz.*plain SVG"),
        (saved_as("Shift_JIS"), "Shift_JIS.*UTF-8"),
        (saved_as("utf-8", "klingon"), "klingon.*UTF-8"),
        (LAYERS.encode("cp1252"), "encoding.*UTF-8"),
    ],
    ids=["svgz", "Shift_JIS", "unknown", "undeclared"],
)
def test_a_file_in_another_form_is_refused_with_the_remedy(read, data, message):
    with pytest.raises(ValueError, match=message):
        read(data)
