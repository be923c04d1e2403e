package dev.resilience.core.internal.overload;

import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.resilience.core.internal.overload.Shop.Size;
import dev.resilience.core.internal.overload.Simulation.Server;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The promises of automatic shedding, at every capacity with the same constants. {@code -Dseed=N} varies chance. */
abstract class Scenarios {
    static final long SEED = Long.getLong("seed", 1);
    static final Size REFERENCE = Shop.SIZES.get(1);

    @Retention(RetentionPolicy.RUNTIME)
    @ParameterizedTest(name = "{0} {1}")
    @MethodSource("services")
    @interface Scenario {}

    static Stream<Arguments> services() {
        return Shop.SIZES.stream()
                .flatMap(size -> Stream.of(arguments(size, Server.THREAD_POOL), arguments(size, Server.UNBOUNDED)));
    }

    static Stream<Arguments> withHiddenQueue() {
        return Stream.concat(services(), Stream.of(arguments(REFERENCE, Server.HIDDEN_QUEUE)));
    }

    static Stream<Arguments> withEventLoops() {
        return Stream.concat(services(), Shop.SIZES.stream().map(size -> arguments(size, Server.EVENT_LOOPS)));
    }
}
