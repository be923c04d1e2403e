// The buttons above the console, which make the trouble that it then shows.

const $ = selector => document.querySelector(selector);
const FAULTS = { recommender: { failing: true }, gateway: { delay: '5s' } };
const PHASES = {
  'logging in': 'The crowd is logging in.',
  calm: 'A few calm seconds first.',
  surge: 'The sale is on: ten times the usual crowd, for 30 s.',
  over: 'The sale is over.',
  failed: 'The sale failed.',
};

async function actuator(path, body) {
  const options = body && { method: 'POST', headers: { 'Content-Type': 'application/json' }, body: JSON.stringify(body) };
  const reply = await fetch(`${location.origin}/actuator/${path}`, options).catch(() => {
    throw new Error('The shop cannot be reached.');
  });
  const json = await reply.json().catch(() => ({}));
  if (!reply.ok) throw new Error(json.error ?? `The shop answered ${reply.status}.`);
  return json;
}

function say(text) {
  if ($('#note').textContent !== text) $('#note').textContent = text;
}

let problem = '';

async function refresh() {
  const [sale, partners] = await Promise.all([actuator('flashsale'), actuator('partners')]);
  for (const name of Object.keys(FAULTS)) {
    $(`#${name}`).ariaPressed = String(partners[name].failing || partners[name].delay !== 'PT0S');
  }
  say(problem || `${PHASES[sale.phase] ?? 'Start a sale, then break a partner while it runs.'} ${sale.warning}`);
}

const update = () => refresh().catch(failure => say(failure.message));

async function send(path, body) {
  problem = await actuator(path, body).then(() => '', failure => failure.message);
  await update();
  setTimeout(() => { problem = ''; }, 4000);
}

$('#sale').onclick = () => send('flashsale', { seconds: 30 });
for (const [name, fault] of Object.entries(FAULTS)) {
  const button = $(`#${name}`);
  button.onclick = () => send(`partners/${name}`, button.ariaPressed === 'true' ? { failing: false, delay: '0' } : fault);
}

for (;;) {
  if (!document.hidden) await update();
  await new Promise(resume => setTimeout(resume, 2000));
}
