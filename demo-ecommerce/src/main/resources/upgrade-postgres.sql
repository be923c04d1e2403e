-- Runs before schema.sql, which leaves existing tables alone. Adds the columns that an older table of orders lacks.
do $$
begin
  if to_regclass('orders') is null or exists (
      select from pg_attribute where attrelid = to_regclass('orders') and attname = 'requests_in_doubt') then
    return;
  end if;

  alter table orders
    add column if not exists status varchar(10) not null default 'UNPAID',
    add column if not exists changed_at timestamp with time zone not null default current_timestamp,
    add column if not exists pay_by timestamp with time zone not null default current_timestamp + interval '5' minute,
    add column if not exists idempotency_key varchar(36) not null default '',
    add column if not exists shipped_at timestamp with time zone,
    add column requests_in_doubt int not null default 0;
  alter table orders alter column pay_by drop default;
  alter table order_lines
    drop constraint order_lines_order_id_fkey,
    add foreign key (order_id) references orders on delete cascade;

  -- A pending payment keeps its key, so that it is not charged twice.
  if to_regclass('payments') is not null then
    update orders set status = p.status, changed_at = p.changed_at, idempotency_key = p.idempotency_key,
      shipped_at = case when p.status = 'PAID' then p.changed_at end
    from payments p where p.order_id = id;
    drop table payments;
  end if;
  update orders set requests_in_doubt = 1 where status = 'PENDING';
end
$$;
