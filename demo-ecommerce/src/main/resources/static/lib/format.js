export const money = cents => (cents / 100).toLocaleString('en-US', { style: 'currency', currency: 'USD' });
