package dev.resilience.internal.sql;

import java.util.List;
import java.util.Set;

/** The words, in lower case, that {@link StatementScanner} knows from the common SQL dialects. */
final class SqlWords {
    static final Set<String> START_A_QUERY = words("select with values table show explain describe desc set");
    static final Set<String> START_A_WRITE = words("insert update delete merge replace upsert");
    static final Set<String> START_A_COMMIT =
            words("commit end begin start create alter drop truncate rename grant revoke lock unlock");

    /** Inside a query, these make it a write. */
    static final Set<String> WRITE_INSIDE = words("insert update delete merge upsert into autocommit");

    /** A name after one of these, and before a parenthesis, is a type or an alias with its columns. */
    static final Set<String> PRECEDE_AN_ALIAS = words("as with recursive ) :");

    private static final Set<String> KEYWORDS = words("""
            against all and any apply array as between by case cube distinct else except exists explain filter first from
            group grouping having ilike in index intersect interval is join key lateral like limit match materialized
            minus next not of offset on or over partition rollup row rows select sets some table then top union using
            value values when where with""");

    /**
     * Built-in functions that change no data. Sequence functions are included, because a repeated call only leaves a
     * gap.
     */
    private static final Set<String> FUNCTIONS = words("""
            abs acos add_months adddate age any_value array_agg array_length array_position array_to_string ascii asin
            atan atan2 avg binary bit_and bit_or bool_and bool_or btrim cardinality cast cbrt ceil ceiling char
            char_length character_length charindex chr coalesce concat concat_ws convert convert_tz cos count count_big
            cume_dist curdate current_database current_date current_schema current_setting current_time
            current_timestamp currval curtime database date date_add date_format date_part date_sub date_trunc dateadd
            datediff datepart datetime day dayofmonth dayofweek dayofyear decimal decode degrees dense_rank encode every
            exp extract field find_in_set first_value floor format formatdatetime found_rows from_unixtime
            gen_random_uuid generate_series getdate greatest group_concat hex hour if ifnull iif initcap instr isnull lag
            last_day last_insert_id last_value lastval lcase lead least left len length listagg ln localtime
            localtimestamp locate log log10 lower lpad ltrim max md5 median min minute mod month months_between nextval
            now nth_value ntile nullif numeric nvl nvl2 octet_length overlay percent_rank percentile_cont percentile_disc
            pg_backend_pid pg_sleep pi plainto_tsquery position pow power quarter radians rand random rank repeat replace
            reverse right round row_number row_to_json rpad rtrim second set_config sha1 sha2 sign similarity sin sleep
            split_part sqrt stddev str_to_date string_agg string_to_array strpos subdate substr substring
            substring_index sum sysdate system_range tan time timediff timestamp timestampadd timestampdiff timezone
            to_char to_date to_days to_json to_jsonb to_number to_timestamp to_tsquery to_tsvector translate trim trunc
            truncate ts_rank ucase unhex unix_timestamp unnest upper uuid varchar variance version websearch_to_tsquery
            week weekday year yearweek""");

    private static final List<String> FUNCTION_FAMILIES = List.of("json_", "jsonb_", "regexp_", "st_");

    private SqlWords() {}

    private static Set<String> words(String text) {
        return Set.of(text.split("\\s+"));
    }

    /** Whether this word, before a parenthesis, is a keyword or a built-in function that changes no data. */
    static boolean isHarmlessCall(String word) {
        return KEYWORDS.contains(word)
                || FUNCTIONS.contains(word)
                || FUNCTION_FAMILIES.stream().anyMatch(word::startsWith);
    }
}
