-- A database from a shop that kept its payments in a table of their own.
create table shoppers (name varchar(50) primary key, password varchar(100) not null);
create table products (
  id bigint primary key, name varchar(100) not null, category varchar(50) not null, description varchar(500) not null,
  price_cents int not null);
create table stock (
  product_id bigint primary key references products, available int not null check (available >= 0),
  sold int not null default 0);
create table orders (
  id bigint generated always as identity primary key, shopper varchar(50) not null references shoppers,
  total_cents int not null, refund_requested boolean not null default false);
create table order_lines (
  order_id bigint references orders, product_id bigint references products, quantity int not null,
  price_cents int not null, primary key (order_id, product_id));
create table payments (
  order_id bigint primary key references orders, idempotency_key varchar(36) not null, amount_cents int not null,
  status varchar(10) not null, changed_at timestamp with time zone not null);

insert into shoppers values ('regular', '{noop}demo');
insert into products values (99, 'Filters', 'Gear', 'A pack of 100.', 500);
insert into stock values (99, 496, 4);
insert into orders (shopper, total_cents, refund_requested)
values ('regular', 500, true), ('regular', 500, false), ('regular', 500, false), ('regular', 500, false);
insert into order_lines select id, 99, 1, 500 from orders;
insert into payments values
  (1, 'paid-key', 500, 'PAID', current_timestamp - interval '1' day),
  (2, 'pending-key', 500, 'PENDING', current_timestamp - interval '1' day);
