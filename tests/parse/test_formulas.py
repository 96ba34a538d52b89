"""Formulas, as the tools that put mathematics on the web write them."""

import pytest

from tests.support.documents import parse
from webmine.language import language_model
from webmine.parse.structure import Line, as_markdown

HALF = "<mfrac><mn>1</mn><mn>2</mn></mfrac>"
WITH_TEX = (
    f"<math><semantics>{HALF}"
    r'<annotation encoding="application/x-tex">\frac{1}{2}</annotation></semantics></math>'
)


def shown(markup):
    return (
        parse(f"<p>Take {markup} of it.</p>")
        .text.removeprefix("Take")
        .removesuffix("of it.")
        .strip()
    )


@pytest.mark.parametrize(
    "markup",
    [
        WITH_TEX,
        f"<span class=katex><span class=katex-mathml>{WITH_TEX}</span>\n"
        "<span class=katex-html aria-hidden=true><span>2</span><span>1</span></span></span>",
        rf'<span style="display: none"><math alttext="{{\displaystyle \frac{{1}}{{2}}}}">{HALF}'
        r'</math></span><img aria-hidden=true class=tex alt="\frac{1}{2}">',
        r'<img class=math src=a.png alt="\frac{1}{2}">',
        r'<img src=../_images/math/a.png alt="\frac{1}{2}">',
        r'<img class="math inline" src=a.png alt="\frac{1}{2}">',
        r'<img src=img1.gif alt="$ \frac{1}{2} $">',
        r'<img class=formulaDsp src=form_1.png alt="\[ \frac{1}{2} \]">',
        r'<script type="math/tex">\frac{1}{2}</script>',
        r'<script type="math/tex">% <![CDATA[ \frac{1}{2} %]]></script>',
        r'<span class=MathJax_Preview><img class=math alt="\frac{1}{2}"></span>'
        r'<script type="math/tex">\frac{1}{2}</script>',
        "<span class=MathJax_Preview></span><span class='mjx-chtml MathJax_CHTML'>12</span>"
        r'<script type="math/tex; mode=display">\frac{1}{2}</script>',
    ],
)
def test_a_formula_is_its_tex_once(markup):
    assert shown(markup) == r"$\frac{1}{2}$"


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        (f"<math>{HALF}</math>", "1/2"),
        (
            "<math><mfrac> <mrow><mi>a</mi><mo>+</mo><mi>b</mi></mrow> <mn>2</mn></mfrac></math>",
            "(a+b)/2",
        ),
        ("<math><msqrt><msup><mi>x</mi><!-- c --><mn>2</mn></msup></msqrt></math>", "√(x^2)"),
        ("<math><mi>sin</mi><mo>&#x2061;</mo><msub><mi>x</mi><mi>i</mi></msub></math>", "sin x_i"),
        (f"<math alttext='No text is available'><mn>2</mn>{HALF}</math>", "2 1/2"),
        ("<math><msup><mi>e</mi><mrow><mn>2</mn><mi>x</mi></mrow></msup></math>", "e^(2x)"),
        ("<math><mi>f</mi><mfenced><mi>x</mi><mi>y</mi></mfenced></math>", "f(x,y)"),
        (r"<math alttext='\mu g'><mi>μ</mi><mi>g</mi></math>", "μg"),
        ('<span class=MathJax>a+b</span><script type="math/asciimath">a+b</script>', "a+b"),
        ('<img class="product latex" alt="Blue gloves"><img alt="$$$$">', ""),
        ('<img class=math alt="Children counting apples">', ""),
        ('<img class=math alt="dx dy dz">', "$dx dy dz$"),
        ("<math>left open <mi>x</mi>", "left open x"),
        ('<span class=MathJax_Preview>n</span><script type="math/tex">n</script>', "n"),
        ("<span class=katex><span class=katex-html>x</span></span>", "x"),
        ("x<sup><i>n</i>+1</sup>", "x^(n+1)"),
        ("2<sup>n</sup>, le 2<sup>e</sup>, N<sup>o</sup> 5", "2^n, le 2e, No 5"),
        ('<img class=mathematics alt="A class at work"><img alt="$5 off">', ""),
        (r'<img alt="\begin{figure} \epsfig{figure=a.eps} \end{figure}">', ""),
    ],
)
def test_without_tex(markup, text):
    assert shown(markup) == text


def test_deep_mathml_keeps_its_text():
    assert shown(f"<math>{'<mrow>' * 150}<mi>x</mi>{'</mrow>' * 150}</math>") == "x"


def test_formulas_do_not_count_towards_the_language():
    prose = "Die Ableitung der Funktion ist wieder eine Funktion, die wir nun berechnen wollen."
    formulas = (
        rf"$\frac{{\partial f}}{{\partial x_{n}}} = \alpha \cdot \sqrt{{y}}$" for n in range(30)
    )
    model = language_model("profiles")
    guess = model.identify("\n".join([prose, *formulas]))
    assert guess.language == "de"
    assert guess.confidence == pytest.approx(model.identify(prose).confidence, abs=0.05)


def test_a_formula_may_touch_chinese_text():
    text = (
        r"设$\frac{\partial f}{\partial x}$为连续函数，则$\lim_{n\to\infty}\sum_{i=1}^{n}\alpha_i$"
        r"存在且$\mathbf{x}\in\mathbb{R}^n$满足$\operatorname{softmax}(\theta)$的条件。"
    )
    assert language_model("profiles").identify(text).language == "zh"


@pytest.mark.parametrize(
    "text",
    [
        "Цена 5$, доставка по городу в тот же день стоит 2$.",
        "Тариф $5 (=450 р.) для дома или другой тариф для работы ($10)",
        "За 5 $ папка C:\\Temp хранится у нас целый месяц, а за год 10 $",
        "Задайте $JAVA_HOME в настройках системы и добавьте этот каталог в $PATH",
    ],
)
def test_prices_and_variables_are_no_formula(text):
    assert language_model("profiles").identify(text).language == "ru"


@pytest.mark.parametrize(
    ("text", "markdown"),
    [
        (r"So $\mathrm{CO}_{2}$ is *it*.", r"So $\mathrm{CO}_{2}$ is \*it\*."),
        (r"$\{1, 2\}$, $5\,m$ and $(a+b)_i$", r"$\{1, 2\}$, $5\,m$ and $(a+b)_i$"),
        ("$<b>x</b>$ and $[a](b)$", r"$\<b>x\</b>$ and $[a\](b)$"),
        ("$5 or _less_, 6$", r"$5 or \_less\_, 6$"),
        (r'$HOME\bin before "$(pwd)"', r'$HOME\\bin before "$(pwd)"'),
        ("__init__.py, <+me@b.c>", r"\_\_init\_\_.py, \<+me@b.c>"),
    ],
)
def test_markdown_leaves_tex_as_it_is(text, markdown):
    assert as_markdown([Line(text)]) == markdown
