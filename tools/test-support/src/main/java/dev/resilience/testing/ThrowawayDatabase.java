package dev.resilience.testing;

/** A database server of the test's own, in a temporary directory and on a free loopback port. Its user is "shop". */
public interface ThrowawayDatabase {
    void start() throws Exception;

    int port();

    /** Stops the server's processes with SIGSTOP. The kernel still accepts connections and bytes for them. */
    void freeze() throws Exception;

    void thaw() throws Exception;

    /** Ends the server, frozen or not, and deletes its files. */
    void stop() throws Exception;
}
