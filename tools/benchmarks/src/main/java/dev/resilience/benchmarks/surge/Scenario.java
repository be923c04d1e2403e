package dev.resilience.benchmarks.surge;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.resilience.load.Flow;
import dev.resilience.load.Results;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * A load and its targets.
 *
 * @param checks is given what the clients saw, and the figures of the server's job if it ran one
 * @param arguments the server's
 * @param cold whether the load begins as soon as the port is open
 * @param events what is done to the server, by the second
 */
record Scenario(
        List<Flow> flows,
        BiFunction<Results, Properties, List<Check>> checks,
        List<String> arguments,
        boolean cold,
        Map<Integer, Event> events) {
    interface Event {
        void applyTo(Process server) throws IOException;

        static Event input(String line) {
            return server -> {
                server.getOutputStream().write((line + "\n").getBytes(UTF_8));
                server.getOutputStream().flush();
            };
        }
    }

    Scenario(List<Flow> flows, Function<Results, List<Check>> checks) {
        this(flows, (results, job) -> checks.apply(results));
    }

    Scenario(List<Flow> flows, BiFunction<Results, Properties, List<Check>> checks) {
        this(flows, checks, List.of(), false, Map.of());
    }

    Scenario with(String... more) {
        return new Scenario(
                flows,
                checks,
                Stream.concat(arguments.stream(), Stream.of(more)).toList(),
                cold,
                events);
    }

    Scenario fromCold() {
        return new Scenario(flows, checks, arguments, true, events);
    }

    Scenario at(int second, Event event) {
        return new Scenario(flows, checks, arguments, cold, Map.of(second, event));
    }
}
