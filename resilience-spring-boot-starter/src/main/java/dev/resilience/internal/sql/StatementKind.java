package dev.resilience.internal.sql;

import org.springframework.util.ConcurrentLruCache;

/** What a statement may change, from least to most. */
public enum StatementKind {
    /** It changes no data. */
    QUERY,
    /** One statement that changes data. It succeeds or fails as a whole. */
    ATOMIC_WRITE,
    /** A batch, a procedure, or anything unknown. A part of it may take effect although it fails. */
    COMPOUND_WRITE,
    /** It may commit the transaction that it runs in, as {@code CREATE TABLE} does in MySQL. */
    COMMITTING;

    /** These two bound the cache at 4 million characters. */
    private static final int CACHED_STATEMENTS = 1024;

    private static final int MAX_CACHED_LENGTH = 4096;
    private static final ConcurrentLruCache<String, StatementKind> CACHE =
            new ConcurrentLruCache<>(CACHED_STATEMENTS, StatementScanner::scan);

    public static StatementKind of(String sql) {
        return sql.length() <= MAX_CACHED_LENGTH ? CACHE.get(sql) : StatementScanner.scan(sql);
    }

    /** The kind of this and another statement that are sent together. */
    public StatementKind and(StatementKind other) {
        if (this == COMMITTING || other == COMMITTING) {
            return COMMITTING;
        }
        return this == QUERY && other == QUERY ? QUERY : COMPOUND_WRITE;
    }
}
