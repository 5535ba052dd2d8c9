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
      const filters = Object.fromEntries(
        SEARCH_FILTERS.filter((key) => state[key].length).map((key) => [key, state[key]]),
      );
      const body = JSON.stringify({ question, limit: MOST_HITS, ...filters });
      return (await request("/api/ask", { method: "POST", body })).result;
    },
  };
}

// The line of a record that has most of the question. A CSV row or JSON reads better as it is rendered.
function bestLine(node, record, telling) {
  const isProse = node.path.endsWith(".md");
  const lines = isProse ? record.source : prose(record.html).textContent.split("\n");
  const scores = lines.map((line) => (line.includes(node.title) ? 0 : telling(line.toLowerCase())));
  const best = scores.indexOf(Math.max(...scores));
  return scores[best] ? { text: lines[best], start_line: node.start_line + (isProse ? best : 0) } : { text: "" };
}

// An exported page has no index, so it ranks by the words of the question that a record has, rare ones counting most.
function wordSearch(question, records) {
  const wanted = question.toLowerCase();
  const words = [...new Set(wanted.match(/[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff?？,，。"“”]+/g))];
  const texts = passingNodes()
    .filter((node) => records.has(node.id))
    .map((node) => {
      const head = `${node.id} ${node.title} ${node.tags.join(" ")}`.toLowerCase();
      return { node, head, whole: `${head}\n${records.get(node.id).source.join("\n").toLowerCase()}` };
    });
  const holders = (word) => texts.filter(({ whole }) => whole.includes(word)).length;
  const weights = words.map((word) => Math.log(1 + texts.length / (holders(word) || 1)));
  const telling = (text) => words.reduce((sum, word, n) => sum + weights[n] * text.includes(word), 0);
  const hits = texts
    .map(({ node, head, whole }) => ({
      node,
      score: node.id.toLowerCase() === wanted ? Infinity : telling(head) + telling(whole),
    }))
    .filter(({ score }) => score)
    .sort((a, b) => b.score - a.score)
    .slice(0, MOST_HITS)
    .map(({ node }) => ({ ...node, ...bestLine(node, records.get(node.id), telling) }));
  return { hits, confident: true, notices: ["This copy matches words only. The live page also searches by meaning."] };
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
