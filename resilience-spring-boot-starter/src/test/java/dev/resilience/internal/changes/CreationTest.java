package dev.resilience.internal.changes;

import static dev.resilience.internal.changes.Shop.ANN;
import static dev.resilience.internal.changes.Shop.forMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Apps;
import dev.resilience.core.Kind;
import dev.resilience.core.ManualTime;
import dev.resilience.core.Resilience;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.internal.http.HttpRules;
import dev.resilience.internal.methods.GuardCompiler;
import java.nio.file.Path;
import java.sql.Connection;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** What changes create follows from the store and the time. */
class CreationTest {
    private static final String LIMIT = "rate-limits.hot.rate=1/h; rate-limits.hot.per=ip";
    private static final String RULE = "http.rules.hot.path=/hot; http.rules.hot.limits=hot";
    private static final String HOT = LIMIT + "; " + RULE;

    @TempDir
    Path folder;

    private ApplicationContextRunner app(String settings, Class<?>... beans) {
        return Apps.with(beans)
                .withPropertyValues(
                        "resilience.store.type=file", "resilience.store.path=" + folder.resolve("changes.yml"))
                .withPropertyValues(values(settings).entrySet().stream()
                        .map(each -> "resilience." + each)
                        .toArray(String[]::new));
    }

    private static Map<String, String> values(String settings) {
        Map<String, String> values = new LinkedHashMap<>();
        Stream.of(settings.split("; "))
                .filter(line -> !line.isEmpty())
                .forEach(line -> values.put(line.split("=", 2)[0], line.split("=", 2)[1]));
        return values;
    }

    private static ChangeService changes(ApplicationContext context) {
        return context.getBean(ChangeService.class);
    }

    private static void set(ApplicationContext context, String settings, ChangeRequest request) {
        changes(context).change(values(settings), request);
    }

    /** Each limit with its rate, its key and its users. */
    private static List<String> limits(ApplicationContext context) {
        return context.getBean(Engine.class)
                .guards()
                .filter(guard -> guard.kind().is(Kind.RATE_LIMIT))
                .map(guard -> guard.name() + " " + guard.text("rate") + " " + guard.text("per") + " "
                        + context.getBean(GuardCompiler.class).inventory().methodsOf(guard).stream()
                                .filter(user -> user.startsWith(GuardCompiler.RULE))
                                .toList())
                .toList();
    }

    @Test
    void aMistakeIsRefusedAsAtStartUpAndCreatesNothing() {
        String refused = """
                rate-limits.serch.rate=1/s | Did you mean "search"?
                rate-limits.serch.mode=off | Did you mean "search"?
                rate-limits.hot.rate=1/s; http.rules.hot.path=/a; http.rules.hot.limits=hott | nothing uses this name
                http.rules.hot.path=/a; http.rules.hot.limits=serch | Did you mean "search"?
                http.rules.apj.priority=P1 | Did you mean "api"?
                http.rules.hot.path=/a | this rule does nothing
                http.rules.hot.path=/a; http.rules.hot.timout=1s | Did you mean "timeout"?
                http.rules.hot.path=/a; http.rules.hot.exclude=/a; http.rules.hot.priority=P1 | excludes all
                http.rules.h/t.path=/a; http.rules.h/t.priority=P1 | is not valid
                rate-limits.hot.per=ip; RULE | rate is missing
                rate-limits.hot.rate=fast; RULE | a rate is a count
                rate-limits.hot.rate=1/s; rate-limits.hot.per=tenant; RULE | no way to know its tenants
                rate-limits.hot.rate=1/s; rate-limits.hot.tiers.gold=2/s; RULE | no way to know its tenants
                rate-limits.hot.rate=1/s; rate-limits.hot.per=#id; RULE | an expression cannot
                rate-limits.hot.rate=1/s; rate-limits.hot.pointcut=within(a); RULE | cannot be changed
                rate-limits.hot.rate=1/s; rate-limits.hot.shared=true; RULE | spring.application.name
                rate-limits.hot.rate=1/s; timeouts.http-hot.mode=off; RULE | no "http-hot" among the timeouts
                rate-limits.api.per=ip | cannot be changed
                http.rules.api.limits=nothing | no "nothing" among the rate-limits
                """;
        app("rate-limits.api.rate=1/s; http.rules.api.path=/api; http.rules.api.limits=api", Shop.class)
                .run(context -> {
                    refused.replace("RULE", RULE)
                            .lines()
                            .map(line -> line.split(" \\| "))
                            .forEach(row -> assertThatThrownBy(() -> set(context, row[0], ANN), row[0])
                                    .isInstanceOf(IllegalArgumentException.class)
                                    .hasMessageContaining(row[1]));
                    assertThatThrownBy(() -> context.getBean(Resilience.class).reset("http.rules.api"))
                            .hasMessageContaining("part of the application");
                    assertThat(limits(context)).containsExactly("api 1/s null [HTTP rule api]", "search 1/h null []");
                    assertThat(changes(context).count()).isZero();
                });
    }

    @Test
    void theChecksOfTheWebEnvironmentApplyToo() {
        app("").withPropertyValues("spring.mvc.pathmatch.matching-strategy=ant-path-matcher")
                .run(context ->
                        assertThatThrownBy(() -> set(context, HOT, ANN)).hasMessageContaining("ant-path-matcher"));
        app("").withClassLoader(new FilteredClassLoader("org.springframework.security"))
                .run(context -> assertThatThrownBy(() -> set(context, HOT.replace("=ip", "=user"), ANN))
                        .hasMessageContaining("no way to know its users"));
    }

    @Test
    void itSurvivesARestartAndFollowsRollbackAndUndo() {
        app("").run(context -> set(context, HOT, ANN));
        app("defaults.rate-limits.max-keys=7").run(context -> {
            assertThat(limits(context)).containsExactly("hot 1/h ip [HTTP rule hot]");
            assertThat(context.getBean(Engine.class)
                            .get(GuardKind.of(Kind.RATE_LIMIT), "hot")
                            .text("max-keys"))
                    .isEqualTo("7");
            changes(context).rollback(0, ANN);
            assertThat(limits(context)).isEmpty();
            changes(context).undo(2, ANN);
            assertThat(limits(context)).containsExactly("hot 1/h ip [HTTP rule hot]");
        });
        app("store.skip=http.rules.hot")
                .run(context -> assertThat(limits(context)).containsExactly("hot 1/h ip []"));
    }

    @Test
    void itExpiresWithItsEditsAndNoRuleMayOutliveItsLimit() {
        app("").run(context -> {
            set(context, HOT, forMinutes(10));
            set(context, "rate-limits.hot.rate=5/h", ANN);
            set(context, "http.rules.hot.methods=POST", forMinutes(60));
            assertThatThrownBy(() -> set(context, "http.rules.b.path=/b; http.rules.b.limits=hot", forMinutes(11)))
                    .hasMessageContainingAll("Once a change expires", "http.rules.b");
            assertThat(limits(context)).containsExactly("hot 5/h ip [HTTP rule hot]");

            context.getBean(ManualTime.class).advance(Duration.ofMinutes(11));
            assertThat(limits(context)).isEmpty();
            assertThat(changes(context).count()).isZero();

            set(context, HOT, forMinutes(10));
            set(context, HOT, ANN);
            context.getBean(ManualTime.class).advance(Duration.ofMinutes(11));
            assertThat(limits(context)).containsExactly("hot 1/h ip [HTTP rule hot]");
        });
    }

    @Test
    void severalEditsAtOnceDoNotExtendWhatWasCreatedForATime() {
        app("").run(context -> {
            set(context, HOT, forMinutes(10));
            set(context, "rate-limits.hot.rate=5/h; rate-limits.hot.burst=2; http.rules.hot.path=/b", ANN);
            context.getBean(ManualTime.class).advance(Duration.ofMinutes(11));
            assertThat(limits(context)).isEmpty();
            assertThat(changes(context).count()).isZero();
        });
    }

    @Test
    void anEditThatEndsSoonerLeavesNothingBehind() {
        app("").run(context -> {
            set(context, HOT, forMinutes(10));
            set(context, "rate-limits.hot.mode=shadow", forMinutes(1));
            context.getBean(ManualTime.class).advance(Duration.ofMinutes(2));
            assertThat(changes(context).count()).isEqualTo(values(HOT).size());
        });
    }

    @Test
    void aStoredEditOfALocalLimitSaysThatItIsLocal() {
        app("").run(context -> {
            set(context, HOT, new ChangeRequest("ann", null, null, true));
            assertThatThrownBy(() -> set(context, "rate-limits.hot.rate=5/h", ANN))
                    .hasMessageContaining("was created on this instance only");
            set(context, HOT, ANN);
            assertThat(changes(context).localCount()).isZero();
        });
    }

    @Test
    void whatIsExtendedKeepsTheSettingsThatWereNotSentAgain() {
        app("").run(context -> {
            set(context, HOT, forMinutes(10));
            changes(context).add("http.rules.hot.exclude", "/free", ANN);
            set(context, "rate-limits.hot.mode=shadow", forMinutes(5));
            set(context, "rate-limits.hot.rate=5/h; " + RULE, forMinutes(20));

            context.getBean(ManualTime.class).advance(Duration.ofMinutes(11));
            assertThat(limits(context)).containsExactly("hot 5/h ip [HTTP rule hot]");
            assertThat(Shop.setting(context, "http.rules.hot.exclude")).isEqualTo("/free");
            assertThat(Shop.setting(context, "rate-limits.hot.mode")).isEqualTo("enforce");
            context.getBean(ManualTime.class).advance(Duration.ofMinutes(10));
            assertThat(changes(context).count()).isZero();
        });
    }

    @Test
    void undoingACreationDropsLaterEditsOfItsRateAndPathButNotALaterCreation() {
        app("").run(context -> {
            set(context, HOT, ANN);
            set(context, "rate-limits.hot.rate=5/h", ANN);
            set(context, "http.rules.hot.path=/b", ANN);
            changes(context).undo(1, ANN);
            assertThat(changes(context).count()).isZero();

            changes(context).undo(4, ANN);
            assertThat(limits(context)).containsExactly("hot 5/h ip [HTTP rule hot]");
            assertThat(Shop.setting(context, "http.rules.hot.path")).isEqualTo("/b");

            changes(context).rollback(0, ANN);
            set(context, HOT, ANN);
            changes(context).undo(1, ANN);
            assertThat(limits(context)).containsExactly("hot 1/h ip [HTTP rule hot]");
        });
    }

    @Test
    void deployedAndCreatedRulesAndLimitsMix() {
        app("rate-limits.api.rate=1/s; http.rules.api.path=/api; http.rules.api.limits=api", Shop.class)
                .run(context -> {
                    set(context, LIMIT + "; http.rules.api.limits=api,hot; http.rules.api.timeout=2s", forMinutes(1));
                    set(context, "http.rules.find.path=/find; http.rules.find.limits=search", forMinutes(1));
                    assertThat(limits(context))
                            .containsExactly(
                                    "api 1/s null [HTTP rule api]",
                                    "hot 1/h ip [HTTP rule api]",
                                    "search 1/h null [HTTP rule find]");
                    assertThat(Shop.setting(context, "timeouts.http-api.duration"))
                            .isEqualTo("2s");

                    context.getBean(ManualTime.class).advance(Duration.ofMinutes(2));
                    assertThat(limits(context)).containsExactly("api 1/s null [HTTP rule api]", "search 1/h null []");
                    assertThat(context.getBean(Engine.class).find(GuardKind.of(Kind.TIMEOUT), "http-api"))
                            .isEmpty();
                });
    }

    @Test
    void theStoredChangeOverridesALaterReleaseThatConfiguresTheSameNames() {
        app("").run(context -> set(
                context,
                HOT
                        + "; http.rules.b.path=/b; http.rules.b.limits=search; rate-limits.search.rate=9/s; rate-limits.search.shared=false",
                ANN));
        app("rate-limits.hot.rate=50/s; http.rules.hot.path=/new; http.rules.hot.limits=hot", Shop.class)
                .run(context -> {
                    assertThat(limits(context))
                            .containsExactly("hot 1/h ip [HTTP rule hot]", "search 9/s null [HTTP rule b]");
                    assertThat(Shop.setting(context, "http.rules.hot.path")).isEqualTo("/hot");
                    assertThat(changes(context).skipped()).isEmpty();

                    changes(context).rollback(0, ANN);
                    assertThat(limits(context)).containsExactly("hot 50/s null [HTTP rule hot]", "search 1/h null []");
                    assertThat(Shop.setting(context, "http.rules.hot.path")).isEqualTo("/new");
                });
    }

    @Test
    void codeThatDefinesTheNameTakesTheLimitOver() {
        app("").run(context -> {
            Resilience resilience = context.getBean(Resilience.class);
            set(context, HOT, ANN);
            assertThatThrownBy(() -> resilience.guard("hot")).hasMessageContaining("No guard is named");

            resilience.define(Kind.RATE_LIMIT, "hot", Map.of("rate", "7/s", "per", "ip"));
            assertThat(limits(context)).containsExactly("hot 1/h ip [HTTP rule hot]");
            changes(context).rollback(0, ANN);
            assertThat(limits(context)).containsExactly("hot 7/s ip []");
        });
    }

    @Test
    void aChangeToALimitThatAReleaseDroppedCreatesNothingEvenIfARuleNamesIt() {
        app("", Shop.class)
                .run(context -> set(
                        context, "rate-limits.search.rate=9/s; http.rules.b.path=/b; http.rules.b.limits=search", ANN));
        app("").run(context -> {
            assertThat(limits(context)).isEmpty();
            assertThat(changes(context).skipped())
                    .containsOnlyKeys(Shop.RATE, "http.rules.b.path", "http.rules.b.limits");

            set(context, HOT, ANN);
            context.getBean(Resilience.class).reset("http.rules.b");
            context.getBean(Resilience.class).reset("rate-limits.search");
            assertThat(changes(context).skipped()).isEmpty();
        });
    }

    @Test
    void aNewRuleInheritsNothingFromOneThatAReleaseDropped() {
        app("http.rules.hot.path=/old; http.rules.hot.priority=P1")
                .run(context -> set(context, "http.rules.hot.methods=POST", ANN));
        app("").run(context -> {
            assertThat(changes(context).skipped()).containsOnlyKeys("http.rules.hot.methods");

            set(context, HOT, ANN);
            assertThat(context.getBean(HttpRules.class).find("hot").text("methods"))
                    .isNull();
            assertThat(changes(context).skipped()).isEmpty();
        });
    }

    @Test
    void aNewTimeoutStartsTheWatchOnConnections() {
        app("").withBean(DataSource.class, () -> new DriverManagerDataSource("jdbc:h2:mem:"))
                .run(context -> {
                    Callable<Boolean> watched = () -> {
                        try (Connection connection =
                                context.getBean(DataSource.class).getConnection()) {
                            return connection.getClass().getName().startsWith("dev.resilience.");
                        }
                    };
                    assertThat(watched.call()).isFalse();
                    set(context, "http.rules.hot.path=/a; http.rules.hot.timeout=1s", ANN);
                    assertThat(watched.call()).isTrue();
                });
    }

    @Test
    void theirNumberIsBounded() {
        app("").run(context -> {
            set(
                    context,
                    IntStream.range(0, RuleApplier.MAX_CREATED)
                            .mapToObj(i -> HOT.replace("hot", "r" + i))
                            .collect(Collectors.joining("; ")),
                    ANN);
            assertThatThrownBy(() -> set(context, HOT, ANN))
                    .hasMessageContainingAll("at most 100 http.rules", "at most 100 rate-limits");
            set(context, "rate-limits.r1.rate=2/h", ANN);
            assertThat(limits(context)).hasSize(100).contains("r1 2/h ip [HTTP rule r1]");
        });
    }
}
