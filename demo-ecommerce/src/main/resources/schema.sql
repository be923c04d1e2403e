-- Runs at every start, on H2 and on PostgreSQL.
create table if not exists shoppers (
  name     varchar(50) primary key,
  password varchar(100) not null
);

create table if not exists products (
  id          bigint primary key,
  name        varchar(100) not null,
  category    varchar(50) not null,
  description varchar(500) not null,
  price_cents int not null
);

create table if not exists stock (
  product_id bigint primary key references products,
  available  int not null check (available >= 0),
  sold       int not null default 0
);

create table if not exists cart_lines (
  shopper    varchar(50) references shoppers,
  product_id bigint references products,
  quantity   int not null,
  primary key (shopper, product_id)
);

create table if not exists orders (
  id                bigint generated always as identity primary key,
  shopper           varchar(50) not null references shoppers,
  total_cents       int not null,
  status            varchar(10) not null default 'UNPAID',
  changed_at        timestamp with time zone not null default current_timestamp,
  pay_by            timestamp with time zone not null,
  idempotency_key   varchar(36) not null default '',
  -- The requests with this key that may have charged the shopper. Each is counted before it is sent.
  requests_in_doubt int not null default 0,
  shipped_at        timestamp with time zone,
  refund_requested  boolean not null default false
);
create index if not exists orders_by_shopper on orders (shopper, id);
create index if not exists orders_by_status on orders (status, shipped_at);

create table if not exists order_lines (
  order_id    bigint references orders on delete cascade,
  product_id  bigint references products,
  quantity    int not null,
  price_cents int not null,
  primary key (order_id, product_id)
);

create table if not exists comments (
  id         bigint generated always as identity primary key,
  product_id bigint not null references products,
  author     varchar(50) not null,
  text       varchar(500) not null
);
create index if not exists comments_by_product on comments (product_id, id);

create table if not exists views (
  shopper    varchar(50) references shoppers,
  product_id bigint references products,
  times      bigint not null default 0,
  viewed_at  timestamp with time zone not null default current_timestamp,
  primary key (shopper, product_id)
);
