// The HTML report as a reader uses it. html_test.cpp writes the pages into the current folder.
"use strict";

const assert = require("node:assert/strict");
const { resolve } = require("node:path");
const { pathToFileURL } = require("node:url");
const { Browser } = require("./browser.js");

const PAGE = pathToFileURL("page.html").href;
const WORK = "tr[data-event=d_work]";
const ROOTS = "tr[data-event=roots2]";
const FINDING = "leak-on-error-path-prove.cu:20";

const address = (browser) => browser.run(() => location.hash);
const panelText = async (browser) => (await browser.texts("#panel")).join("");
const hasFocus = (browser, selector) =>
  browser.run((wanted) => document.activeElement === document.querySelector(wanted), selector);
const boxOf = (browser, selector) =>
  browser.run((wanted) => document.querySelector(wanted).getBoundingClientRect().toJSON(), selector);

const TESTS = {
  async "the tab has the project's name, and no name has become a script"(browser) {
    assert.equal(await browser.run(() => document.title), "sample: GPU memory map");
    assert.match((await browser.texts(".lane code"))[0], /^<\/script>/);
  },

  async "the chart is to scale, labelled, and marks the peak"(browser) {
    const cache = await boxOf(browser, "g[data-event=d_cache] .block");
    const work = await boxOf(browser, "g[data-event=d_work] .block");
    assert.equal(Math.round(work.height / cache.height), 2);
    assert.ok(work.top < cache.top);
    const labels = await browser.texts("svg text");
    assert.ok(labels.includes("d_work: 8 GiB") && labels.includes("peak 12 GiB"), String(labels));
    assert.ok(Math.abs((await boxOf(browser, ".peak line")).top - work.top) < 2);
    assert.equal((await browser.texts(".lane .at-peak")).length, 2);
    assert.match(String(await browser.texts(".legend")), /once.*every proof.*idle.*lock held.*about 13 GiB/);
  },

  async "a block is solid only from its first use to its last"(browser) {
    const whole = await boxOf(browser, "g[data-event=d_work] .block");
    const busy = await boxOf(browser, "g[data-event=d_work] .busy");
    assert.ok(whole.left + 20 < busy.left && busy.right < whole.right - 20);
    const cache = await boxOf(browser, "g[data-event=d_cache] .block");
    assert.equal((await boxOf(browser, "g[data-event=d_cache] .busy")).width, cache.width);
  },

  async "an unknown size has a lane and no height"(browser) {
    await browser.open(pathToFileURL("unknown.html").href);
    assert.deepEqual(await browser.texts("g[data-event=d_work], .peak, .at-peak"), []);
    assert.deepEqual(await browser.texts(".lane[data-event=d_work] small"), ["size unknown"]);
  },

  async "a block of the chart opens the panel"(browser) {
    await browser.click("g[data-event=d_work] .busy");
    assert.match(await panelText(browser), /acquire<Fr>\(20\).*bytes = domain_size \* 32.*The call path/s);
  },

  async "a search finds folded rows by variable and by file, and is undone"(browser) {
    assert.deepEqual(await browser.texts(ROOTS), []);
    await browser.fill("#search", "ROOTS2");
    assert.ok(await browser.sees(ROOTS));
    assert.deepEqual(await browser.texts(`${WORK}, tr[data-event=roots1]`), []);
    assert.deepEqual(await browser.texts("main h2"), ["First-use and init allocations"]);
    await browser.fill("#search", "deep/roots.cu");
    assert.equal((await browser.texts("tr.part")).length, 4);
    await browser.fill("#search", "d_dense");
    assert.ok(await browser.sees("tr[data-event=d_dense]"));
    await browser.fill("#search", "sort.cuh");
    assert.deepEqual(await browser.texts("main h3"), ["Files that allocate nothing"]);
    await browser.fill("#search", "nowhere");
    assert.deepEqual(await browser.texts("#matches"), ["No matches"]);
    await browser.fill("#search", " ");
    assert.deepEqual(await browser.texts(`${ROOTS}, details[open]`), []);
    assert.notDeepEqual(await browser.texts(WORK), []);
  },

  async "a link to an allocation survives a reload and Back"(browser) {
    await browser.click(WORK);
    assert.equal(await address(browser), "#event-d_work");
    await browser.click("tr[data-event=d_witness]");
    await browser.reload();
    assert.match(await panelText(browser), /Copy of d_witness/);
    assert.ok(await browser.sees("tr[data-event=d_witness]"));
    await browser.back();
    assert.match(await panelText(browser), /Allocation of d_work/);
    assert.ok(await browser.sees(WORK));
    await browser.back();
    assert.equal(await panelText(browser), "");
  },

  async "a link opens the folds around its row, and a broken one does no harm"(browser) {
    await browser.open(`${PAGE}#event-roots2`);
    assert.ok(await browser.sees(ROOTS));
    await browser.open(`${PAGE}#event-d_dense`);
    assert.ok(await browser.sees("tr[data-event=d_dense]"));
    await browser.open(`${PAGE}#%E0-no-such-thing`);
    assert.equal(await panelText(browser), "");
  },

  async "a link to a section survives a reload and Back"(browser) {
    await browser.click("#transfers a");
    await browser.click("#findings a");
    await browser.reload();
    assert.equal(await address(browser), "#findings");
    assert.ok(await browser.sees("#findings"));
    await browser.back();
    assert.ok(await browser.sees("#transfers"));
  },

  async "a finding and its steps open their source lines"(browser) {
    await browser.click("article[data-anchor] p a");
    assert.equal(await address(browser), `#${FINDING}`);
    assert.match((await browser.texts("#panel mark"))[0], /^acquire<Fr>\(20\)/);
    await browser.click("article[data-anchor] li a");
    await browser.reload();
    assert.equal(await address(browser), `#${FINDING}/1`);
    assert.match(String(await browser.texts("#panel .selected mark")), /^acquire<Fr>\(24\)/);
    assert.ok(await browser.sees("#panel .selected mark"));
  },

  async "the panel takes the focus, gives it back, and leaves the row in view"(browser) {
    await browser.click(WORK);
    assert.ok(await hasFocus(browser, "#panel"));
    assert.ok(await browser.sees(WORK));
    await browser.press("Escape");
    assert.equal(await panelText(browser), "");
    assert.ok(await hasFocus(browser, WORK));
    await browser.press("Enter");
    assert.ok(await hasFocus(browser, "#panel"));
    await browser.click("#panel > button");
    assert.ok(await hasFocus(browser, WORK));
  },

  async "at 390 px the panel lies below its row, and nothing runs off the side"(browser) {
    await browser.open(PAGE, 390, 760);
    await browser.click(WORK);
    assert.ok(await browser.sees(WORK));
    assert.ok((await boxOf(browser, "#panel")).width >= 370);
    const overflowing = await browser.run(() =>
      [...document.querySelectorAll("html, #panel, #panel pre")].filter((one) => one.scrollWidth > one.clientWidth).length);
    assert.equal(overflowing, 0);
    assert.ok((await boxOf(browser, "svg .tick")).height >= 11);
  },

  async "columns sort, and the total stays last"(browser) {
    const names = () => browser.texts("table:has(tfoot tr) td:first-child");
    for (const first of [/^<\/script>/, /^d_work/]) {
      await browser.click("table:has(tfoot tr) th:nth-child(2) button");
      assert.match((await names())[0], first);
      assert.equal((await names()).at(-1), "Total");
    }
  },
};

async function main() {
  const browser = await Browser.start(resolve("profile"));
  let failures = 0;
  for (const [name, test] of Object.entries(TESTS)) {
    try {
      await browser.open(PAGE);
      await test(browser);
      assert.deepEqual(browser.errors.splice(0), []);
      console.log(`passed: ${name}`);
    } catch (error) {
      console.log(`FAILED: ${name}\n${error.stack}`);
      ++failures;
    }
  }
  await browser.close();
  return failures;
}

// A browser that dies leaves nothing to wait for, and that must not look like success.
process.exitCode = 2;
main().then((failures) => (process.exitCode = failures === 0 ? 0 : 1));
