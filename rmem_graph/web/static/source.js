// Where data comes from: the project's service, or what an exported page carries.

const MOST_HITS = 12;

function serviceSource(token) {
  async function request(path, options = {}) {
    const reply = await fetch(path, { ...options, headers: { Authorization: `Bearer ${token}` } });
    // An operation answers in lines of JSON, of which the last is the result.
    const last = JSON.parse((await reply.text()).trim().split("\n").at(-1));
    if (last.error) throw new Error(last.error);
    return last;
  }
  return {
    live: true,
    version: async () => (await request("/page/version")).version,
    graph: () => request("/page/graph"),
    record: (id) => request(`/page/record?${new URLSearchParams({ id })}`),
    pack: () => request("/page/pack"),
    async search(question) {
      const filters = Object.fromEntries(SEARCH_FILTERS.filter((key) => state[key].length).map((key) => [key, state[key]]));
      const body = JSON.stringify({ question, limit: MOST_HITS, ...filters });
      return (await request("/api/ask", { method: "POST", body })).result;
    },
  };
}

// An exported page has no index, so it ranks by the share of the question's words that a record has, rare ones first.
function wordSearch(question, records) {
  const words = [...new Set(question.toLowerCase().match(/[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff?？,，。"“”]+/g))];
  const texts = [...memory.nodes.values()].filter((node) => records.has(node.id) && admitted(node)).map((node) => {
    const head = `${node.id} ${node.title} ${node.tags.join(" ")}`.toLowerCase();
    return { node, head, body: records.get(node.id).source.join("\n").toLowerCase(), score: 0 };
  });
  const weights = words.map((word) => {
    const holders = texts.filter(({ head, body }) => head.includes(word) || body.includes(word));
    const weight = Math.log(1 + texts.length / (holders.length || 1));
    for (const text of holders) text.score += weight * (text.head.includes(word) ? 2 : 1);
    return weight;
  });
  for (const text of texts) if (text.node.id.toLowerCase() === question.trim().toLowerCase()) text.score = Infinity;
  const telling = (line) => words.reduce((sum, word, n) => sum + weights[n] * line.toLowerCase().includes(word), 0);
  const hits = texts.filter((text) => text.score).sort((a, b) => b.score - a.score).slice(0, MOST_HITS);
  return {
    confident: true,
    notices: ["This copy matches words only. The live page also searches by meaning."],
    hits: hits.map(({ node }) => {
      const lines = records.get(node.id).source.map((line) => (line.includes(node.title) ? "" : line));
      const best = lines.reduce((top, line, n) => (telling(line) > telling(lines[top]) ? n : top), 0);
      return { ...node, start_line: node.start_line + best, text: telling(lines[best] ?? "") ? lines[best] : "" };
    }),
  };
}

function embeddedSource(data) {
  const records = new Map(data.records);
  return {
    live: false,
    date: data.date,
    graph: async () => data.graph,
    record: async (id) => records.get(id),
    pack: async () => data.pack,
    search: async (question) => wordSearch(question, records),
  };
}

const embedded = JSON.parse(byId("embedded").textContent);
const source = embedded ? embeddedSource(embedded) : serviceSource(new URLSearchParams(location.search).get("token"));
