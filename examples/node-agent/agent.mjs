// An agent that picks a tool. Rules stand in for its model.
import {createInterface} from 'node:readline';

async function respond(question) {
  const percent = question.match(/([\d.]+)% of ([\d,]+)/);
  if (!percent) return {output: 'Here is what I found.', toolCalls: [{name: 'web_search', args: {query: question}}]};
  const [rate, amount] = [Number(percent[1]), Number(percent[2].replaceAll(',', ''))];
  return {output: (rate * amount / 100).toFixed(2), toolCalls: [{name: 'calculator', args: {rate, amount}}]};
}

// The glue: a line of JSON in, and a line of JSON out. Log with console.error.
for await (const line of createInterface({input: process.stdin})) {
  const reply = await respond(JSON.parse(line).prompt).catch(error => ({error: String(error)}));
  console.log(JSON.stringify(reply));
}
