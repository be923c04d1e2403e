package dev.resilience.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StatementKindTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "select 1",
                "  SELECT COUNT(*) FROM orders WHERE id IN (?, ?);",
                "/* insert */ select 'delete; it''s' -- update\n from t",
                "(select a from t) union (select b from u)",
                "with recursive t(n) as (values (1) union all select n + 1 from t) select * from t",
                "select * from t where id = $1 for update skip locked",
                "select * from t for no key update",
                "select cast(a as numeric(10, 2)), b::varchar(5) from (values (1, 2)) v(a, b)",
                "select o1_0.id from orders o1_0 where lower(o1_0.name) like ? escape '\\' fetch first ? rows only",
                "select `update`, \"insert\", update_time, is_delete from 订单",
                "select nextval('order_seq')",
                "select sum(x) filter (where y) over (partition by z), jsonb_build_object('a', 1) from t",
                "set local search_path = tenant_a",
                "select 1; select 2"
            })
    void aPlainQueryIsNoWrite(String sql) {
        assertThat(StatementKind.of(sql)).isEqualTo(StatementKind.QUERY);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "insert into t values (1) returning id",
                "-- select\nUPDATE t SET a = 1",
                "with moved as (delete from a returning *) select count(*) from moved",
                "with moved as (update a set b = 1 returning *) select * from moved",
                "select * into copy from t",
                "select place_order(1)",
                "select distinct on (id) place_order(id) from carts",
                "select * from shop.count(1)",
                "select \"PlaceOrder\" (1)",
                "select 下单(1)",
                "select id from final table (insert into t values (1))",
                "explain analyze delete from t",
                "select setval('s', 1)",
                "select $$it's$$, charge(1), ''",
                "select /*!50000 charge(1), */ 1"
            })
    void aQueryThatMayChangeDataIsAWrite(String sql) {
        assertThat(StatementKind.of(sql)).isEqualTo(StatementKind.ATOMIC_WRITE);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{call place_order(?)}",
                "{? = call place_order(?)}",
                "do $$ declare n int $$",
                "select 1; delete from t",
                "select 'a\\'', charge(1), 'b'",
                "select 'a\\', charge(1), 'b'",
                ""
            })
    void whatIsUnknownMayHaveTakenEffectInPart(String sql) {
        assertThat(StatementKind.of(sql)).isEqualTo(StatementKind.COMPOUND_WRITE);
    }

    @ParameterizedTest
    @ValueSource(strings = {"COMMIT", "create table t(a int)", "insert into t values (1); commit"})
    void aStatementMayCommitItsTransaction(String sql) {
        assertThat(StatementKind.of(sql)).isEqualTo(StatementKind.COMMITTING);
    }

    @Test
    void statementsKeepTheirKindsWhenMoreComeThanAreCached() {
        for (int i = 0; i < 3000; i++) {
            assertThat(StatementKind.of("select " + i % 2000)).isEqualTo(StatementKind.QUERY);
            assertThat(StatementKind.of("delete from t")).isEqualTo(StatementKind.ATOMIC_WRITE);
        }
    }

    @Test
    void noMixOfLiteralsAndCommentsHidesAWrite() {
        List<String> noise =
                List.of("'it''s'", "\"a;b\"", "/* ' */", "-- \"\n", "`x'`", "'--'", "'/*'", "(1)", ",", "'\\\\'", "''");
        Random random = new Random(1);
        for (int i = 0; i < 2000; i++) {
            StringBuilder query = new StringBuilder("select 1");
            random.ints(random.nextInt(8), 0, noise.size())
                    .forEach(each -> query.append(", ").append(noise.get(each)));
            assertThat(StatementKind.of(query.toString())).as("%s", query).isEqualTo(StatementKind.QUERY);
            assertThat(StatementKind.of(query + ", charge(1)")).as("%s", query).isNotEqualTo(StatementKind.QUERY);
        }
    }
}
