insert into products (id, name, category, description, price_cents) values
  (1,  'Gooseneck kettle', 'Brewing', 'A slow, steady pour from a litre of enamelled steel. Works on gas and induction.', 6400),
  (2,  'Ceramic dripper',  'Brewing', 'A ribbed cone for one or two cups. Takes size 02 filters.', 2400),
  (3,  'French press',     'Brewing', 'Heatproof glass and a double mesh, for four cups with no grit.', 3800),
  (4,  'Moka pot',         'Brewing', 'Three short, strong cups from the stove top.', 3200),
  (5,  'House blend',      'Coffee',  'Chocolate and hazelnut. 250 g of whole beans, good with milk.', 1200),
  (6,  'Highland roast',   'Coffee',  'A light roast with peach and jasmine. 250 g of whole beans.', 1600),
  (7,  'Evening decaf',    'Coffee',  'Caramel and cocoa, without the caffeine. 250 g of whole beans.', 1300),
  (8,  'Cold brew',        'Coffee',  'Steeped for eighteen hours. One bottle makes six glasses.', 900),
  (9,  'Hand grinder',     'Gear',    'Steel burrs with thirty steps, from espresso to cold brew.', 7900),
  (10, 'Brew scale',       'Gear',    'Weighs to a tenth of a gram, and times the pour.', 4500),
  (11, 'Stoneware mug',    'Gear',    'Holds 350 ml and keeps it warm. Safe in the dishwasher.', 1800),
  (12, 'Travel cup',       'Gear',    'Hot for six hours, with a lid that does not leak.', 2600)
on conflict do nothing;

insert into comments (product_id, author, text)
select * from (values
  (1, 'shopper12', 'Boils in four minutes.'),
  (1, 'shopper31', 'Heavy, but well balanced.'),
  (1, 'shopper8',  'The handle stays cool.'),
  (1, 'shopper54', 'Six months, not a chip.'),
  (1, 'shopper23', 'Lives on our stove now.'),
  (1, 'shopper7',  'So easy to control.'),
  (2, 'shopper19', 'Warm it first and it holds the heat well.'),
  (3, 'shopper42', 'No grit, as promised.'),
  (5, 'shopper16', 'Our everyday bag.'),
  (6, 'shopper27', 'Best as a filter coffee.'),
  (9, 'shopper35', 'Quiet, and very even.')
) as sample (product_id, author, text)
where not exists (select 1 from comments);
