package dev.resilience.internal.changes;

import static dev.resilience.internal.changes.Shop.ANN;
import static dev.resilience.internal.changes.Shop.ANN_HERE;
import static dev.resilience.internal.changes.Shop.LEVEL;
import static dev.resilience.internal.changes.Shop.RATE;
import static dev.resilience.internal.changes.Shop.forMinutes;
import static dev.resilience.internal.changes.Shop.history;
import static dev.resilience.internal.changes.Shop.setting;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Apps;
import dev.resilience.core.Kind;
import dev.resilience.core.ManualTime;
import dev.resilience.core.Resilience;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.Host;
import dev.resilience.internal.observe.EventLog;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

class FileStoreTest {
    @TempDir
    Path folder;

    private Path file() {
        return folder.resolve("data/changes.yml");
    }

    private ApplicationContextRunner app(Class<?>... beans) {
        return Apps.with(beans).withPropertyValues("resilience.store.type=file", "resilience.store.path=" + file());
    }

    static class Early {
        final List<String> seen;

        Early(Resilience resilience, Shop shop) {
            seen = shop.comments();
        }
    }

    @Test
    void storedChangesAndTheirHistoryHoldFromStartUpButLocalOnesDoNot() {
        List<Map<String, Object>> before = new ArrayList<>();
        app(Shop.class).run(context -> {
            ChangeService changes = context.getBean(ChangeService.class);
            changes.change(
                    Map.of("features.comments.state", "off"),
                    new ChangeRequest("null", "!!x: \"&a\" #é 😀 \ud83d \uffff\n---", null, false));
            before.addAll(history(changes));
            changes.change(Map.of(RATE, "9/s"), ANN_HERE);
        });
        app(Shop.class, Early.class).run(context -> {
            assertThat(context.getBean(Early.class).seen).isEmpty();
            assertThat(setting(context, RATE)).isEqualTo("1/h");
            assertThat(history(context.getBean(ChangeService.class))).isEqualTo(before);
            context.getBean(ChangeService.class).rollback(0, ANN);
            assertThat(context.getBean(Shop.class).comments()).containsExactly("live");
        });
    }

    @Test
    void aChangeExpiresAcrossARestart() {
        app(Shop.class).run(context -> {
            context.getBean(ChangeService.class).change(Map.of(LEVEL, "P3"), ANN);
            context.getBean(ChangeService.class).change(Map.of(LEVEL, "P1"), forMinutes(60));
            context.getBean(ChangeService.class)
                    .change(Map.of(RATE, "9/s"), new ChangeRequest("ann", null, Duration.ofMillis(1), false));
        });
        app(Shop.class).run(context -> {
            assertThat(List.of(setting(context, RATE), setting(context, LEVEL))).containsExactly("1/h", "P1");
            context.getBean(ManualTime.class).advance(Duration.ofMinutes(60));
            assertThat(setting(context, LEVEL)).isEqualTo("P3");
            assertThat(history(context.getBean(ChangeService.class)))
                    .extracting("action")
                    .startsWith("expiry", "expiry");
        });
    }

    @Test
    void aChangeWhoseTargetIsGoneIsSkippedUntilItReturns() {
        app(Shop.class)
                .run(context -> context.getBean(ChangeService.class)
                        .change(Map.of(LEVEL, "P2", RATE, "9/s", "features.comments.state", "on"), ANN));
        app().run(context -> {
            ChangeService changes = context.getBean(ChangeService.class);
            assertThat(setting(context, LEVEL)).isEqualTo("P2");
            assertThat(changes.skipped()).containsOnlyKeys(RATE, "features.comments.state");
            assertThat(context.getBean(EventLog.class).recent().toString())
                    .contains("skipping the stored change to " + RATE);
            context.getBean(Resilience.class).reset("features.comments.state");
            context.getBean(Resilience.class).define(Kind.RATE_LIMIT, "Search", Map.of("rate", "1/s"));
            assertThat(setting(context, RATE)).isEqualTo("9/s");
            assertThat(changes.skipped()).isEmpty();
        });
    }

    @Test
    void aStoredChangeThatConflictsStopsStartUpAndTheMessageSaysHowToSkipIt() {
        String window = "circuit-breakers.gateway.window";
        String mode = "circuit-breakers.gateway.mode";
        app(Shop.class)
                .run(context -> context.getBean(ChangeService.class).change(Map.of(window, "12", mode, "open"), ANN));
        ApplicationContextRunner deployed = app(Shop.class)
                .withPropertyValues(
                        "resilience." + window + "=50", "resilience.circuit-breakers.gateway.minimum-calls=20");
        String wayOut = "resilience.store.skip=" + window;
        assertThat(Apps.mistakesOf(deployed))
                .singleElement()
                .asString()
                .contains("changes.yml", "run-time change 1 by ann", "minimum-calls", wayOut + "\n");
        deployed.withPropertyValues(wayOut).run(context -> {
            ChangeService changes = context.getBean(ChangeService.class);
            assertThat(List.of(setting(context, window), setting(context, mode)))
                    .containsExactly("50", "open");
            assertThat(changes.skipped()).containsOnlyKeys(window);
            assertThatThrownBy(() -> changes.change(Map.of(window, "60"), ANN)).hasMessageContaining("store.skip");
            context.getBean(Resilience.class).reset("resilience." + window);
        });
        deployed.run(context -> assertThat(setting(context, mode)).isEqualTo("open"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            format: 2 | format: 3 | format 3
            end: true | '' | truncated
            history: | '{{{' | cannot be used
            origin: | other: | "origin" is missing
            """)
    void anUnreadableStoreStopsStartUpAndIsLeftAlone(String good, String bad, String why) throws IOException {
        app(Shop.class).run(context -> context.getBean(ChangeService.class).change(Map.of(LEVEL, "P2"), ANN));
        String damaged = Files.readString(file()).replace(good, bad);
        Files.writeString(file(), damaged);
        assertThat(Apps.mistakesOf(app(Shop.class))).singleElement().asString().contains(file().toString(), why);
        assertThat(Files.readString(file())).isEqualTo(damaged);
    }

    @Test
    void aFailedWriteRefusesTheChangeAndALocalOneStillWorks() {
        app(Shop.class).run(context -> {
            ChangeService changes = context.getBean(ChangeService.class);
            Files.createDirectories(Path.of(file() + ".new"));
            assertThatThrownBy(() -> changes.change(Map.of(LEVEL, "P2"), ANN))
                    .hasMessageContainingAll("refused", "changes.yml.new", "local");
            assertThat(setting(context, LEVEL)).isEqualTo("none");
            changes.change(Map.of(LEVEL, "P2"), ANN_HERE);
            assertThat(setting(context, LEVEL)).isEqualTo("P2");
        });
    }

    @Test
    @DisabledOnOs(OS.WINDOWS)
    void aWriteKeepsASymbolicLinkAndThePermissionsOfItsFile() throws IOException {
        Path link = Files.createSymbolicLink(folder.resolve("link.yml"), Path.of("data/changes.yml"));
        FileStore store = new FileStore(link);
        assertThat(store.replace("", "first")).isTrue();
        Files.setPosixFilePermissions(file(), PosixFilePermissions.fromString("rw-------"));
        assertThat(store.replace("first", "second")).isTrue();
        assertThat(link).isSymbolicLink();
        assertThat(file()).hasContent("second");
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file())))
                .isEqualTo("rw-------");
    }

    @Test
    void aLockThatIsNeverReleasedRefusesTheChangeAndSaysSo() throws IOException {
        FileStore store = new FileStore(file());
        store.replace("", "first");
        try (FileChannel held = FileChannel.open(Path.of(file() + ".lock"), StandardOpenOption.WRITE)) {
            held.lock();
            assertThatThrownBy(() -> store.replace("first", "second"))
                    .hasMessageContaining("changes.yml.lock for over 2 s");
        }
        assertThat(store.replace("first", "second")).isTrue();
    }

    @Test
    void anInterruptedThreadStoresItsChangeAndStaysInterrupted() {
        Thread.currentThread().interrupt();
        try {
            assertThat(new FileStore(file()).replace("", "first")).isTrue();
        } finally {
            assertThat(Thread.interrupted()).isTrue();
        }
        assertThat(file()).hasContent("first");
    }

    @Test
    void aFileOfOneEmptyLineHoldsNoChangesAndOneInAnotherEncodingIsNamedAsSuch() throws IOException {
        Files.createDirectories(file().getParent());
        Files.writeString(file(), "\n");
        app(Shop.class)
                .run(context -> assertThat(context.getBean(ChangeService.class)
                                .change(Map.of(LEVEL, "P2"), ANN)
                                .version())
                        .isOne());
        Files.writeString(file(), Files.readString(file()), StandardCharsets.UTF_16);
        assertThat(Apps.mistakesOf(app(Shop.class))).singleElement().asString().contains("not UTF-8");
    }

    @Test
    void operatorsAtOnceLoseNothingEvenOnTwoInstances() {
        app(Shop.class)
                .run(one -> app(Shop.class).run(other -> {
                    List<CompletableFuture<Void>> operators = IntStream.range(0, 4)
                            .mapToObj(operator -> CompletableFuture.runAsync(
                                    () -> IntStream.range(0, 5)
                                            .forEach(i -> (operator % 2 == 0 ? one : other)
                                                    .getBean(Resilience.class)
                                                    .change("rate-limits.search.tiers.t" + operator + i, "5/s")),
                                    task -> new Thread(task).start()))
                            .toList();
                    operators.forEach(CompletableFuture::join);
                }));
        Journal journal = JournalFormat.read(new FileStore(file()).read());
        assertThat(journal.active()).hasSize(20);
        assertThat(journal.version()).isEqualTo(20);
    }

    /** Sets the rate to each version's own number, and prints the number once the change is acknowledged. */
    static final class Writer {
        public static void main(String[] arguments) {
            Engine engine = Engine.create(new ManualTime(), Host.NONE);
            engine.resilience().define(Kind.RATE_LIMIT, "search", Map.of("rate", "1/h"));
            ChangeService changes = Shop.changeService(engine, new FileStore(Path.of(arguments[0])));
            changes.start();
            long first = (Long) changes.describe().get("version") + 1;
            for (long next = first; next < first + 2000; next++) {
                System.out.println("acknowledged "
                        + changes.change(Map.of(RATE, next + "/s"), ANN).version());
            }
        }
    }

    @Test
    void aProcessThatIsKilledKeepsEveryAcknowledgedChange() throws Exception {
        Random random = new Random(9);
        for (int round = 0; round < 5; round++) {
            Process child = new ProcessBuilder(
                            Path.of(System.getProperty("java.home"), "bin", "java")
                                    .toString(),
                            "-XX:TieredStopAtLevel=1",
                            "-XX:+UseSerialGC",
                            "-cp",
                            System.getProperty("java.class.path"),
                            Writer.class.getName(),
                            file().toString())
                    .redirectErrorStream(true)
                    .start();
            List<String> lines = new ArrayList<>();
            try (BufferedReader output = child.inputReader()) {
                int wanted = 3 + random.nextInt(10);
                for (String line = output.readLine(); line != null; line = output.readLine()) {
                    lines.add(line);
                    if (line.startsWith("acknowledged") && --wanted == 0) {
                        Thread.sleep(random.nextInt(20));
                        child.toHandle().destroyForcibly(); // Unlike the process's own, this leaves its output open.
                    }
                }
            } finally {
                child.destroyForcibly();
            }
            assertThat(child.waitFor()).as(lines.toString()).isNotZero();
            assertThat(lines).last().asString().startsWith("acknowledged");
            long acknowledged = Long.parseLong(lines.get(lines.size() - 1).substring("acknowledged ".length()));
            Journal journal = JournalFormat.read(new FileStore(file()).read());
            assertThat(journal.version()).isBetween(acknowledged, acknowledged + 1);
            assertThat(journal.get(RATE).value()).isEqualTo(journal.version() + "/s");
        }
    }
}
