package dev.resilience.internal.sql;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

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

    /** With {@link #MAX_CACHED_LENGTH}, this limits the cache to 4 million characters. */
    private static final int CACHED_STATEMENTS = 1024;

    private static final int MAX_CACHED_LENGTH = 4096;
    private static final Map<String, StatementKind> CACHE = new ConcurrentHashMap<>();

    /** A full cache is cleared. Keeping it in LRU order would cost more than the occasional extra scan. */
    public static StatementKind of(String sql) {
        if (sql.length() > MAX_CACHED_LENGTH) {
            return StatementScanner.scan(sql);
        }
        StatementKind known = CACHE.get(sql);
        if (known != null) {
            return known;
        }
        if (CACHE.size() >= CACHED_STATEMENTS) {
            CACHE.clear();
        }
        return CACHE.computeIfAbsent(sql, StatementScanner::scan);
    }

    /** The kind of this and another statement that are sent together. */
    public StatementKind and(StatementKind other) {
        if (this == COMMITTING || other == COMMITTING) {
            return COMMITTING;
        }
        return this == QUERY && other == QUERY ? QUERY : COMPOUND_WRITE;
    }
}
