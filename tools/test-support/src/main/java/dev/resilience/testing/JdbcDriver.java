package dev.resilience.testing;

/** The drivers that deadlines are tested with, and the SQL that their servers need. */
public enum JdbcDriver {
    PGJDBC("jdbc:postgresql://127.0.0.1:%d/postgres?sslmode=disable", 1),
    /** It streams rows only with this fetch size. */
    CONNECTOR_J("jdbc:mysql://127.0.0.1:%d/shop?sslMode=DISABLED", Integer.MIN_VALUE),
    MARIADB("jdbc:mariadb://127.0.0.1:%d/shop", 1);

    private final String url;
    private final int rowByRow;

    JdbcDriver(String url, int rowByRow) {
        this.url = url;
        this.rowByRow = rowByRow;
    }

    /** It turns TLS off, so that a relay can read the packets. */
    public String url(int port) {
        return url.formatted(port);
    }

    /** The fetch size that leaves each row to be read by {@code next()}. */
    public int rowByRow() {
        return rowByRow;
    }

    public String sleep(double seconds) {
        return this == PGJDBC ? "select pg_sleep(" + seconds + ")" : "select sleep(" + seconds + ")";
    }

    /** Three rows come at once, and each further one takes a minute. They are wider than MariaDB's send buffer. */
    public String slowRows() {
        return this == PGJDBC
                ? "select repeat('x', 20000), pg_sleep(60 * (n > 3)::int) from generate_series(1, 9) n"
                : "select repeat('x', 20000), sleep(60 * (seq > 3)) from seq_1_to_9";
    }
}
