create table users (id varchar(32) primary key, token varchar(64) not null unique);

create table orders (
  id varchar(36) primary key,
  user_id varchar(32) not null references users (id),
  sku varchar(32) not null,
  quantity int not null,
  created_at timestamp not null default now()
);
