package dev.resilience.benchmarks.surge;

import dev.resilience.benchmarks.surge.server.Guard;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The command line. */
record Options(
        Map<String, Scenario> scenarios,
        List<Guard> guards,
        int runs,
        Path libraries,
        Path output,
        boolean smoke,
        boolean chart) {
    private static final List<Guard> TUNED =
            List.of(Guard.STARTER, Guard.NONE, Guard.RESILIENCE4J, Guard.SENTINEL, Guard.NETFLIX);

    static String usage() {
        return """
                Usage: surge.Surge [shapes | targets | compare] [OPTION...] [NAME...]
                  shapes           every shape, unless some are named: %s
                  targets          every other scenario, unless some are named: %s
                  compare          the surge under every guard, with a chart
                  --guards A,B     the default is starter, and `all` is the first five of: %s
                  --runs N         how often to run each; the table has the worst run of each figure
                  --libraries DIR  another compiled checkout, whose core and starter the server is to use
                  --output DIR     where results.tsv, the logs and the tables of each second go
                  --smoke          a few seconds of each shape with no warm-up, which measures nothing""".formatted(
                        String.join(" ", Shapes.FULL.byName().keySet()),
                        String.join(" ", Scenarios.byName().keySet()),
                        String.join(
                                " ",
                                Stream.concat(TUNED.stream(), Stream.of(Guard.values()))
                                        .distinct()
                                        .map(Guard::label)
                                        .toList()));
    }

    /** Throws an {@link IllegalArgumentException} that says what is wrong. */
    static Options parse(String... args) {
        List<String> names = new ArrayList<>();
        List<Guard> guards = List.of();
        int runs = 1;
        Path libraries = Path.of("");
        Path output = ServerClassPath.TARGET.resolve("surge");
        boolean smoke = false;
        for (Deque<String> rest = new ArrayDeque<>(List.of(args)); !rest.isEmpty(); ) {
            String word = rest.remove();
            switch (word) {
                case "--guards" -> guards = guards(value(word, rest));
                case "--runs" -> runs = runs(value(word, rest));
                case "--libraries" -> libraries = Path.of(value(word, rest));
                case "--output" -> output = Path.of(value(word, rest));
                case "--smoke" -> smoke = true;
                default -> names.add(word);
            }
        }
        for (Path classes : ServerClassPath.libraries(libraries)) {
            require(
                    Files.isDirectory(classes),
                    classes + " is missing. Run `./mvnw -Dquick compile` in that checkout.");
        }
        boolean chart = names.remove("compare");
        if (chart) {
            names.add(Shapes.SURGE);
        }
        if (guards.isEmpty()) {
            guards = chart ? List.of(Guard.values()) : List.of(Guard.STARTER);
        }
        return new Options(
                scenarios(names, smoke ? Shapes.SMOKE : Shapes.FULL), guards, runs, libraries, output, smoke, chart);
    }

    private static Map<String, Scenario> scenarios(List<String> words, Shapes shapes) {
        Map<String, Map<String, Scenario>> sets = Map.of("shapes", shapes.byName(), "targets", Scenarios.byName());
        Map<String, Scenario> known = new LinkedHashMap<>();
        sets.values().forEach(known::putAll);
        Map<String, Scenario> whole = new LinkedHashMap<>();
        Map<String, Scenario> named = new LinkedHashMap<>();
        for (String word : words) {
            Scenario scenario = known.get(word);
            if (scenario != null) {
                named.put(word, scenario);
            } else {
                require(sets.containsKey(word), "There is no shape, scenario or option `" + word + "`.");
                whole.putAll(sets.getOrDefault(word, Map.of()));
            }
        }
        require(!words.isEmpty(), "Name something to run.");
        return named.isEmpty() ? whole : named;
    }

    private static List<Guard> guards(String labels) {
        return labels.equals("all")
                ? TUNED
                : Stream.of(labels.split(",", -1))
                        .map(Options::guard)
                        .distinct()
                        .toList();
    }

    private static Guard guard(String label) {
        return Stream.of(Guard.values())
                .filter(guard -> guard.label().equals(label))
                .findAny()
                .orElseThrow(() -> new IllegalArgumentException("There is no guard `" + label + "`."));
    }

    private static int runs(String number) {
        require(number.matches("[1-9][0-9]?"), "--runs takes 1 to 99, and not `" + number + "`.");
        return Integer.parseInt(number);
    }

    private static String value(String option, Deque<String> rest) {
        require(!rest.isEmpty(), option + " needs a value.");
        return rest.remove();
    }

    private static void require(boolean condition, String problem) {
        if (!condition) {
            throw new IllegalArgumentException(problem);
        }
    }
}
