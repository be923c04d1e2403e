// The buttons above the console, which start a sale or cause faults.

import { act } from '../lib/action.js';
import { keepPolling, loader } from '../lib/loader.js';
import { request } from '../lib/request.js';
import { $, show } from '../lib/view.js';
import { books, breaker, showPurchases } from './figures.js';

const SALE_SECONDS = 30;
const PHASES = {
  none: 'Start a sale, then break a partner while it runs.',
  'logging in': 'Getting ready. The first sale warms the shop up.',
  calm: 'A few calm seconds first.',
  surge: 'The sale is on: ten times the usual crowd.',
  over: 'The sale is over.',
  failed: 'The sale failed.',
};
const FAULTS = [
  {
    button: $('#recommender'), partner: 'recommender', isOn: ({ failing, delay }) => failing || delay !== 'PT0S',
    on: [{ failing: true }, 'The recommender fails. Watch its breaker open.'],
    off: [{ failing: false, delay: '0' }, 'The recommender works. Watch its breaker close.'],
  },
  {
    button: $('#gateway'), partner: 'gateway', isOn: ({ failing, delay }) => failing || delay !== 'PT0S',
    on: [{ delay: '5s' }, 'The gateway is slow. Payments stay pending.'],
    off: [{ failing: false, delay: '0' }, 'The gateway is quick. Pending payments will finish.'],
  },
  {
    button: $('#decline'), partner: 'gateway', isOn: ({ declining }) => declining,
    on: [{ declining: true }, 'The gateway declines new payments.'],
    off: [{ declining: false }, 'The gateway accepts payments.'],
  },
];

const switches = loader(async signal => {
  const [{ body: sale }, { body: partners }] = await Promise.all(
    ['flashsale', 'partners'].map(path => request(`/actuator/${path}`, { signal })));
  FAULTS.forEach(({ button, partner, isOn }) => { button.ariaPressed = String(isOn(partners[partner])); });
  show('#note', `${PHASES[sale.phase]} ${sale.warning}`);
  showPurchases(sale.purchases);
}, failure => failure && show('#note', failure.message));

$('#sale').onclick = event => act(event, 'Starting the sale', async () => {
  await request('/actuator/flashsale', { method: 'POST', body: { seconds: SALE_SECONDS } });
  switches.restart();
  return `The sale will last ${SALE_SECONDS} s.`;
});

for (const { button, partner, on, off } of FAULTS) {
  button.onclick = event => {
    const turnOn = button.ariaPressed !== 'true';
    const [body, result] = turnOn ? on : off;
    act(event, `Switching "${button.textContent}" ${turnOn ? 'on' : 'off'}`, async () => {
      await request(`/actuator/partners/${partner}`, { method: 'POST', body });
      button.ariaPressed = String(turnOn);
      switches.restart();
      return result;
    });
  };
}

keepPolling(() => [switches, breaker, books].forEach(each => each.poll()));
