package dev.resilience.benchmarks.safety;

import dev.resilience.testing.messaging.Broker;
import dev.resilience.testing.messaging.KafkaBroker;
import dev.resilience.testing.messaging.MessageRun;
import dev.resilience.testing.messaging.RabbitBroker;
import java.time.Duration;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;

/**
 * Sends messages through each broker while a limit paces the listener, a breaker opens, and its feature is switched off
 * and on. The arguments are the number of messages (5,000) and the seed (1).
 */
public final class Messages {
    private static final int PER_SECOND = 250;
    private static final Duration PAUSE = Duration.ofSeconds(20);
    private static final Duration MAX_POLL_INTERVAL = Duration.ofSeconds(5);

    private Messages() {}

    public static void main(String[] arguments) throws Exception {
        System.setProperty("logging.level.root", "error");
        System.setProperty("spring.main.banner-mode", "off");
        LoggingSystem.get(Messages.class.getClassLoader()).setLogLevel(null, LogLevel.ERROR);
        MessageRun run = new MessageRun(
                arguments.length > 0 ? Integer.parseInt(arguments[0]) : 5_000,
                PER_SECOND,
                PAUSE,
                MAX_POLL_INTERVAL,
                arguments.length > 1 ? Long.parseLong(arguments[1]) : 1);
        try (Broker kafka = new KafkaBroker()) {
            report("Kafka", run, run.on(kafka));
        }
        try (Broker rabbit = new RabbitBroker()) {
            report("RabbitMQ", run, run.on(rabbit));
        }
    }

    private static void report(String broker, MessageRun run, MessageRun.Result result) {
        System.out.printf(
                "%s: %d messages in %d s; %d lost, %d repeated, %d out of order; %d rebalances or consumer restarts;"
                        + " the breaker opened %d times; %.1f%% of a core while it was open, %.1f%% while the feature was off%n",
                broker,
                run.messages(),
                result.took().toSeconds(),
                result.lost(),
                result.repeated(),
                result.outOfOrder(),
                result.rejoins(),
                result.breakerOpenings(),
                100 * result.cpuWhileOpen(),
                100 * result.cpuWhileOff());
    }
}
