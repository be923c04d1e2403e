package dev.resilience.testing.messaging;

import java.io.IOException;
import java.util.List;
import java.util.Map;

/** A real broker on loopback. */
public interface Broker extends AutoCloseable {
    /** Spring Boot's settings for a client of this broker. */
    Map<String, Object> settings();

    /** Creates a topic with one partition, or a queue, that nothing has used yet, and returns its name. */
    String create();

    /** Returns when the broker has them all. */
    void send(String destination, List<String> messages);

    @Override
    void close() throws IOException;
}
