"""The report as a person uses it, in Chromium and in Firefox. One module, so that each starts once."""

import re

import pytest
from browsers import DESKTOP, PHONE, TABLET
from report_checks import GRAPH_FAULTS, SCROLLS_SIDEWAYS, check_advice, check_risks, is_in_view, numbers_on_graph
from sample_reports import BOOKINGS, PATCH, SCRIPT, TRACEBACK, at, written
from support import episode

from gamerdb import Memory
from gamerdb.compare.wording import shown
from gamerdb.report import limits

HOSTILE = [
    "</script><script>window.hit = 1</script>",
    '<!--<script> "><img src=x onerror="window.hit = 1">',
    "${script} $data {{7*7}} __proto__ &task=x#y %ff",
    "javascript:window.hit=1 \u2028 \x1b[31m \u202e",
    "long " + "x " * 10_500 + " end",
]


def test_it_opens_on_the_lessons_of_the_largest_scope(page, desk):
    with desk.memory("shop") as memory:
        lessons = memory.lessons()
    page.open(desk.page)
    assert page.texts("#lessons .lesson > p:first-child") == [lesson.text.replace("`", "") for lesson in lessons]
    assert {lesson.tool for lesson in lessons} == {None, "exchange"}
    page.click("#lessons a")
    assert len(page.texts(".mishap")) == 5 and "is not delivered yet" in page.text(".failed .error.result")
    page.click("#place a")
    page.click("#scopes a", "desk")
    assert "40 episodes" in page.text("main") and "exchange(" not in page.text("main")


def test_from_a_tool_to_its_kinds_a_fix_and_the_step(page, desk):
    with desk.memory("shop") as memory:
        (lesson,) = memory.lessons("exchange")
        (kind,) = next(row for row in memory.risky(by="tool") if row["tool"] == "exchange")["kinds"]
    page.open(desk.page, at("shop", view="tools"))
    page.click("#risky-tools a", "exchange")
    (row,) = page.texts("#kinds li")
    assert kind["error"] in row and f"{kind['errors']} errors in 24 episodes" in row
    page.click("#kinds a")
    assert lesson.text.replace("`", "") in page.text("#fix")
    assert "amend(" in page.text(".worked")
    page.click(".mishap h3 a")
    assert page.text("#chosen .step-number") == "6" and is_in_view(page, "#chosen")
    assert "is not delivered yet" in page.text("#chosen .error")


def test_the_riskiest_tools_and_actions_are_those_of_risky(page, desk):
    page.open(desk.page, at("desk", view="tools"))
    check_risks(page, desk, "desk")


def test_a_failure_with_no_lesson_shows_what_changed_before_it_worked(page, desk):
    page.open(desk.page, at("code", tool="check.py"))
    page.click("#kinds a", "KeyError")
    assert page.text(".worked .added") == "+ print('the mended line of the script')"
    assert page.text(".worked .step-number") == "5"
    page.go(at("desk", tool="refund"))
    page.click("#kinds a")
    assert page.text(".worked mark").strip() == "--return R-7"


def test_procedures_are_a_graph_of_patterns(page, desk):
    with desk.memory("shop") as memory:
        patterns = memory.procedures()[0]["patterns"]
    page.open(desk.page)
    page.click("#tabs a", "Procedures")
    assert page.texts("#way li") == patterns and len(patterns) > 2
    assert [label.partition("(")[0] for label in numbers_on_graph(page)] == [
        each.partition("(")[0] for each in patterns
    ]
    assert page.run(GRAPH_FAULTS) == []
    page.click(".node", "get_order")
    assert page.text("h1") == "get_order"


def test_it_shows_what_compare_shows(page, desk):
    with desk.memory("shop") as memory:
        comparison = memory.compare("prompt")
    page.open(desk.page)
    page.click("#tabs a", "Compare")
    assert page.texts("#summary p") == list(comparison.summary)
    assert page.texts("#measure-success .number") == [shown(group.success, "success") for group in comparison.groups]
    (difference,) = (each for each in comparison.differences if each.measure == "success")
    assert page.text("#measure-success b") == difference.finding
    assert comparison.failures[0].error in page.text("#changes")
    page.go(at("desk", view="compare"))
    assert "nothing to compare" in page.text("main")


def test_a_task_has_the_route_and_the_warnings_of_advise_and_nothing_of_its_namesake(page, desk):
    page.open(desk.page, at("desk", task="refund-lamp"))
    assert check_advice(page, desk, "desk", "refund-lamp") == {"refund 1042"}
    assert numbers_on_graph(page) == page.texts("#route li")
    assert "in place of step 2" in page.text("#avoid li") and "namesake" not in page.text("main")
    danger = dict(page.each(".node", "(node) => [node.innerText, +node.style.getPropertyValue('--danger')]"))
    assert [label for label in danger if danger[label]] == ["refund 1042 8 errors, 2 repeats"]
    page.click(".node", "open_return")
    assert page.texts("#advice li") == ["refund 1042 --return R-7"]
    page.go(at("code", task="refund-lamp"))
    assert page.texts("#route li") == ["a namesake"] and len(page.texts("#episodes li")) == 1


def test_an_episode_is_traced_and_put_beside_a_success(page, desk):
    page.open(desk.page, at("desk", task="refund-lamp"))
    page.click("#episodes a", "refund-lamp-06")
    assert numbers_on_graph(page) == ["get_order 1042", "refund 1042", "refund 1042", "close_ticket"]
    page.click("main a", "beside a success")
    assert "step 4 of refund-lamp-06, and step 4 of refund-lamp-09" in page.text("#parting")
    assert page.texts(".parting .call") == ["close_ticket", "open_return 1042"]
    failed, succeeded = page.boxes(".parting")
    assert failed["top"] == succeeded["top"] and failed["right"] < succeeded["left"]


def test_scripts_tracebacks_and_patches_are_whole_wide_and_in_a_fixed_font(page, desk):
    page.open(desk.page, at("code", task="mend"))
    page.click("#episodes a")
    for _ in range(4):
        page.click("#steps li button", "Show all")
    blocks = page.each("#steps pre", "(node) => [node.innerText, node.scrollHeight > node.clientHeight + 1]")
    assert {SCRIPT, TRACEBACK, PATCH} <= {text for text, is_clipped in blocks if not is_clipped}
    assert any('def f():\n    return "x"' in text for text, _ in blocks)
    assert all("monospace" in font for font in page.each("#steps pre", "(node) => getComputedStyle(node).fontFamily"))
    assert min(box["width"] for box in page.boxes("#steps pre")) > 700


def test_an_action_shows_the_error_of_a_later_try(page, desk):
    page.open(desk.page, at("code", task="mend"))
    page.click(".node", "python check.py")
    tries = page.texts("#tries li")
    assert len(tries) == 3 and "step 3" in tries[0] and "KeyError: 'tiller'" in tries[0]


def test_long_calls_are_told_apart_by_what_differs(page, desk):
    page.open(desk.page, at("code", task="book"))
    differences = [re.findall(r'(?:seat|pay)="\w+"', text) for text in BOOKINGS]
    assert [re.findall(r'(?:seat|pay)="\w+"', label) for label in numbers_on_graph(page)] == differences


@pytest.fixture(scope="session")
def later(tmp_path_factory):
    """Two reports of one memory, which has since gained a task and an action, and lost a task."""
    folder = tmp_path_factory.mktemp("later")
    with Memory(folder / "m.gamerdb") as memory:
        memory.ingest([episode("m", ["look", "act " * 40], True, id="kept"), episode("z", ["gone"], True)])
        first = written(memory).page.rename(folder / "first.html")
        memory.ingest([episode("a", ["new!"], False), episode("m", ["ask", "ask!"], False, id="a")])
        memory.forget(task="z")
        return first, written(memory).page


def test_a_link_means_the_same_in_a_later_report_or_is_not_found(page, later):
    page.open(later[0], at("default", task="m"))
    page.click(".node", "act")
    action = page.address
    page.click("#tries a")
    step = page.address
    assert page.open(later[1], action).text("#action").strip() == ("act " * 40).strip()
    assert page.open(later[1], step).text("h1") == "kept" and page.text("#chosen .step-number") == "2"
    for address in (at("default", task="z"), at("other", task="m"), action + "0", step + "0", "#0/1"):
        page.go(address)
        assert page.text("h1") == "Not found"


def test_search_finds_errors_and_late_words_of_goals(page, desk):
    page.open(desk.page)
    page.press("/", *"no OPEN ret")
    assert page.texts("#found .what > a") == ["exchange-jacket", "refund-lamp"]
    page.click("#found p a")
    assert "no open return" in page.text("#chosen .error")
    page.press("/", *"zeppelin")
    assert page.texts("#found .what > a") == ["mend"] and page.texts("#found mark") == ["zeppelin"]
    page.press("Enter")
    assert page.text("h1") == "mend"


def test_back_returns_to_the_same_place(page, desk):
    page.open(desk.page, at("code", task="mend"))
    page.click("#episodes a")
    address = page.address
    page.click("#steps li button", "Show all")
    page.run("() => document.querySelectorAll('.step-links a')[1].scrollIntoView({ block: 'center' })")
    place = "() => [scrollY, document.querySelectorAll('.folded').length]"
    before = page.run(place)
    page.click("#steps li:nth-child(3) .step-links a")
    assert page.text("#action") == "python check.py" and page.run("() => scrollY") == 0
    page.back()
    assert page.run(place) == before and before[0] > 2000
    assert page.run("() => document.activeElement.closest('li').querySelector('.step-number').innerText") == "3"
    assert page.open(desk.page, address).text("h1") == "mend-1"


@pytest.mark.parametrize("size", [DESKTOP, TABLET, PHONE], ids=["desktop", "tablet", "phone"])
def test_graphs_and_evidence_are_legible_at_any_width(page, desk, size):
    page.open(desk.page, size=size)
    for address in (at("shop", view=view) for view in ("lessons", "tools", "procedures", "compare", "tasks")):
        page.go(address)
        assert not page.run(SCROLLS_SIDEWAYS)
    page.go(at("shop", view="tools"))
    assert min(box["width"] for box in page.boxes(".what")) > 300
    for scope, task, nodes in (("desk", "refund-lamp", 7), ("code", "hub", 32)):
        page.go(at(scope, task=task))
        assert page.run(GRAPH_FAULTS) == [] and len(page.boxes(".node")) == nodes
    page.run("() => document.querySelector('.frame').scrollIntoView()")
    page.settle()
    top, frame = page.run("() => scrollY"), page.boxes(".frame")[0]
    page.wheel(round(frame["x"] + frame["width"] / 2), 300, 200)
    page.wait_for(f"() => scrollY > {top + 100}")
    page.click(".node", "part-1-14")
    assert page.text("#action") == "look at part-1-14" and is_in_view(page, "#action") and is_in_view(page, "#tries li")


def test_the_keyboard_alone_does_every_job(page, desk):
    def tab_to(selector, most):
        for _ in range(most):
            page.press("Tab")
            if page.run("(selector) => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"{selector} is more than {most} Tabs away")

    page.open(desk.page)
    tab_to("#lessons a", 1)
    page.press("Enter")
    tab_to(".mishap a", 2)
    page.press("Enter", "/", *"book", "Enter")
    tab_to("#route a", 1)
    tab_to(".node", 8)
    width = page.boxes(".node")[0]["width"]
    page.press("ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp", *"++++++", "ArrowRight")
    assert page.boxes(".node")[0]["width"] > 2 * width and "cut off" in page.run(GRAPH_FAULTS)
    assert page.run("() => document.querySelector('.frame').scrollLeft") > 0
    page.press("0")
    assert page.run(GRAPH_FAULTS) == []
    page.press("Enter")
    assert page.text("#action") == BOOKINGS[1]


def test_the_page_follows_the_colour_scheme(page, desk):
    def brightness(selector, part):
        colour = page.each(selector, f"(node) => getComputedStyle(node).{part}")[0]
        return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3

    page.open(desk.page, at("desk", task="refund-lamp"))
    for scheme in page.schemes():
        grounds = [brightness(selector, "backgroundColor") for selector in ("body", "header", "#search")]
        inks = [brightness(selector, "color") for selector in ("h1", ".node.on-path", "#route a", "#avoid .quiet")]
        dark, light = (grounds, inks) if scheme == "dark" else (inks, grounds)
        assert max(dark) + 100 < min(light)


def test_several_chosen_tasks_come_riskiest_first(page, desk):
    with desk.memory("desk") as memory:
        names = sorted(["unlock-account", "refund-lamp"], key=lambda task: memory.risky(task)[0]["risk"])
        page.open(written(memory, names).page)
    assert page.texts("#tasks .what > a") == names[::-1]
    page.click("#tabs a", "Tools")
    for part in ("tools", "actions"):
        risks = [float(text.split()[-1]) for text in page.texts(f"#risky-{part} .number")]
        assert risks == sorted(risks, reverse=True) and len(set(risks)) > 1
    assert {*page.texts("#risky-actions p a")} == {*names}


@pytest.fixture(scope="session")
def hostile(tmp_path_factory):
    steps = [{"action": text, "tool": text, "observation": text, "message": text, "error": True} for text in HOSTILE]
    steps += [step | {"error": False} for step in steps]
    with Memory(tmp_path_factory.mktemp("hostile") / "m.gamerdb", scope="<img src=x onerror=hit=1>") as memory:
        memory.ingest(
            episode(text, steps[n:], n > 0, goal=text + "!", id=text + str(n), tags={"<b>": HOSTILE[n]})
            for text in HOSTILE
            for n in range(2)
        )
        memory.add_lesson(HOSTILE[1], HOSTILE[0])
        return written(memory)


def test_log_text_stays_text_in_every_kind_of_view(page, hostile):
    crawl = """async () => {
        const kinds = new Map(), queue = new Set([location.hash, inScope(report.scopes[0], { search: "<script" })]);
        const faults = [], seen = [];
        for (const address of queue) {
            const to = new URLSearchParams(address.slice(1)), kind = [...to.keys(), to.get("view")].join();
            kinds.set(kind, (kinds.get(kind) ?? 0) + 1);
            if (kinds.get(kind) > 2) continue;
            history.replaceState(null, "", address);
            show();
            const links = [...document.links].map((link) => link.getAttribute("href"));
            links.forEach((link) => queue.add(link));
            const { scrollWidth, clientWidth } = document.documentElement;
            if (window.hit || document.scripts.length > 2 || document.images.length || scrollWidth > clientWidth
                || links.some((link) => link[0] !== "#") || document.title.startsWith("Not found")) {
                faults.push(address);
            }
            seen.push(document.body.textContent);
        }
        return [faults, [...kinds.keys()].join(" "), seen.join()];
    }"""
    faults, kinds, text = page.open(hostile.page, size=PHONE).run(crawl)
    assert faults == []
    assert all(part in kinds for part in ("lesson,", "kind", "action", "beside", "step", "by", "search"))
    assert all(each in text for each in HOSTILE[:3])
    assert "\u202e" not in text and "\x1b" not in text and "characters are not in this report" in text


@pytest.fixture(scope="session")
def crowded(tmp_path_factory):
    small = [episode(f"job-{n}", [f"fix part-{n}"], True) for n in range(150)]
    wide = [episode("wide", [f"move {n * k % 100}" for k in range(20)], n == 7) for n in range(50)]
    failed = {"action": "run", "observation": "Error: the flux is gone", "error": True}
    with Memory(tmp_path_factory.mktemp("crowded") / "m.gamerdb") as memory, pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits, "WHOLE_MEMORY", limits.Limits(listed_tasks=140, steps=1010, episode_steps=15))
        memory.ingest([*small, *wide, episode("long", ["wait"] * 1100 + [failed], False)])
        return written(memory)


def test_what_is_left_out_is_counted_and_can_still_be_found(page, crowded):
    page.open(crowded.page, at("default", view="tasks"))
    assert "12 tasks not listed; 129 tasks listed without steps" in page.text(".note")
    page.click(".more")
    assert len(page.texts("#tasks li")) == 140
    page.go(at("default", view="tools"))
    assert "only errors count" in page.text(".note") and "1 of 1 call failed" in page.text("#risky-tools")
    page.go(at("default", task="wide"))
    assert "Drawn: 60 of" in page.text("#graph .note") and "40 of the task's 50 episodes" in page.text(
        "#episodes .note"
    )
    page.click("#episodes a")
    assert "5 later steps" in page.text("#steps .note")
    page.go(at("default", search="flux is gone"))
    page.click("#found a", "long")
    assert "left out" in page.text(".note") and "the flux is gone" in page.text("#errors")


def test_an_empty_memory_has_a_page(page, db):
    with Memory(db) as memory:
        page.open(written(memory).page)
    assert "no episodes yet" in page.text("main")
    page.press("/", "x")
    assert page.text("#found h2") == "0 tasks"


def test_real_logs_have_the_risks_of_risky_and_the_advice_of_advise(page, real):
    page.open(real.page, at("default", view="tools"))
    check_risks(page, real, "default")
    page.go(at("default", task="airline/11"))
    assert check_advice(page, real, "default", "airline/11")
    page.go(at("default", task="django__django-11179"))
    check_advice(page, real, "default", "django__django-11179")


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_real_graphs_are_whole_and_legible(page, real, size):
    page.open(real.page, size=size)
    with real.memory() as memory:
        for task in ("airline/2", "airline/13", "airline/40", "django__django-11179"):
            page.go(at("default", task=task))
            labels = page.texts(".node:not(.start) code")
            assert len(labels) == len({step.action for run in memory.episodes(task) for step in run.steps})
            assert page.run(GRAPH_FAULTS) == [] and not any(re.search(r" \(\d\)$", label) for label in labels)
