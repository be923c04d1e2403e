package dev.resilience.internal.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.annotation.Degradable;
import dev.resilience.autoconfigure.ResilienceAutoConfiguration;
import dev.resilience.core.FeatureOffException;
import dev.resilience.core.Resilience;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** No result for which a feature was degraded enters a cache, on any call path and with any cache manager. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Timeout(60)
public abstract class CachesContract {
    private static final List<String> REAL = List.of("real");
    private static final AtomicInteger KEYS = new AtomicInteger();

    static class Backend {
        final Set<Integer> down = ConcurrentHashMap.newKeySet();
        final AtomicInteger calls = new AtomicInteger();

        List<String> load(int key) {
            calls.incrementAndGet();
            if (down.contains(key)) {
                throw new IllegalStateException("down");
            }
            return new ArrayList<>(REAL);
        }
    }

    static class Features {
        private final Backend backend;

        Features(Backend backend) {
            this.backend = backend;
        }

        @Degradable(fallback = Degradable.EMPTY)
        public List<String> list(int key) {
            return backend.load(key);
        }

        @Degradable(fallback = Degradable.EMPTY)
        public CompletableFuture<List<String>> future(int key) {
            return CompletableFuture.supplyAsync(() -> backend.load(key));
        }

        @Degradable(fallback = Degradable.EMPTY)
        public Flux<String> flux(int key) {
            return Flux.defer(() -> Flux.fromIterable(backend.load(key))).subscribeOn(Schedulers.boundedElastic());
        }

        @Degradable(fallback = Degradable.EMPTY)
        @Cacheable("own")
        public List<String> cached(int key) {
            return backend.load(key);
        }

        @Degradable(stale = "1m", staleScope = "everyone")
        public List<String> stale(int key) {
            return backend.load(key);
        }

        @Degradable(name = "bare")
        public List<String> bare(int key) {
            return backend.load(key);
        }
    }

    /** Each method caches whatever it is told to compute. */
    static class Sections {
        Sections(Features features, Resilience resilience) {}

        @Cacheable(cacheNames = "sections", key = "#key")
        public List<String> plain(int key, Supplier<List<String>> work) {
            return work.get();
        }

        @Cacheable(cacheNames = "sections", key = "#key", sync = true)
        public List<String> sync(int key, Supplier<List<String>> work) {
            return work.get();
        }

        @CachePut(cacheNames = "sections", key = "#key")
        public List<String> update(int key, Supplier<List<String>> work) {
            return work.get();
        }

        @Cacheable(cacheNames = "sections", key = "#key")
        public CompletableFuture<List<String>> future(int key, Supplier<CompletableFuture<List<String>>> work) {
            return work.get();
        }

        @Cacheable(cacheNames = "sections", key = "#key", sync = true)
        public CompletableFuture<List<String>> syncFuture(int key, Supplier<CompletableFuture<List<String>>> work) {
            return work.get();
        }

        @Cacheable(cacheNames = "sections", key = "#key")
        public Mono<List<String>> mono(int key, Mono<List<String>> work) {
            return work;
        }

        @Cacheable(cacheNames = "sections", key = "#key", sync = true)
        public Mono<List<String>> syncMono(int key, Mono<List<String>> work) {
            return work;
        }

        @Cacheable(cacheNames = "sections", key = "#key")
        public Flux<String> flux(int key, Flux<String> work) {
            return work;
        }

        @Cacheable(cacheNames = "sections", key = "#key", sync = true)
        public Flux<String> syncFlux(int key, Flux<String> work) {
            return work;
        }
    }

    static class Pages {
        Pages(Sections sections) {}

        @Cacheable(cacheNames = "pages", key = "#key")
        public List<String> plain(int key, Supplier<List<String>> work) {
            return work.get();
        }

        @Cacheable(cacheNames = "pages", key = "#key")
        public Mono<List<String>> mono(int key, Mono<List<String>> work) {
            return work;
        }
    }

    static class Unrelated {
        @Cacheable(cacheNames = "unrelated", key = "#key")
        public List<String> plain(int key, Supplier<List<String>> work) {
            return work.get();
        }
    }

    @EnableCaching
    static class Caching {}

    record App(Features features, Sections sections, Pages pages, Resilience resilience, Backend backend) {}

    @SuppressWarnings("ImmutableEnumChecker")
    enum Route {
        THE_GUARDED_METHOD((app, key) -> app.features.cached(key)),
        A_CALLER((app, key) -> app.sections.plain(key, () -> app.features.list(key))),
        TWO_LEVELS_UP((app, key) -> app.pages.plain(key, () -> A_CALLER.read.apply(app, key))),
        SYNC((app, key) -> app.sections.sync(key, () -> app.features.list(key))),
        FUTURE((app, key) ->
                app.sections.future(key, () -> app.features.future(key)).join()),
        SYNC_FUTURE((app, key) ->
                app.sections.syncFuture(key, () -> app.features.future(key)).join()),
        MONO((app, key) ->
                app.sections.mono(key, app.features.flux(key).collectList()).block()),
        SYNC_MONO((app, key) ->
                app.sections.syncMono(key, app.features.flux(key).collectList()).block()),
        FLUX((app, key) ->
                app.sections.flux(key, app.features.flux(key)).collectList().block()),
        SYNC_FLUX((app, key) ->
                app.sections.syncFlux(key, app.features.flux(key)).collectList().block()),
        BLOCKING_INSIDE_MONO((app, key) -> app.sections
                .mono(key, Mono.fromSupplier(() -> app.features.list(key)))
                .block()),
        MONO_AROUND_SYNC_MONO((app, key) -> app.pages
                .mono(key, app.sections.syncMono(key, app.features.flux(key).collectList()))
                .block()),
        A_THREAD_WITH_NO_CONTEXT((app, key) -> app.sections.plain(
                key, () -> onNewThread(() -> app.features.list(key)).join())),
        A_CACHED_METHOD_ON_SUCH_A_THREAD((app, key) -> app.pages.plain(
                key, () -> onNewThread(() -> A_CALLER.read.apply(app, key)).join())),
        A_LAMBDA((app, key) -> app.sections.plain(key, () -> lambda(app, "feature", key))),
        A_LAMBDA_WITH_NO_FEATURE((app, key) -> app.sections.plain(key, () -> lambda(app, "limit", key))),
        A_LAMBDA_ON_SUCH_A_THREAD((app, key) -> app.sections.plain(
                key, () -> onNewThread(() -> lambda(app, "feature", key)).join()));

        final BiFunction<App, Integer, List<String>> read;

        Route(BiFunction<App, Integer, List<String>> read) {
            this.read = read;
        }

        private static List<String> lambda(App app, String guard, int key) {
            return app.resilience.guard(guard).call(() -> app.backend.load(key), error -> new ArrayList<>());
        }
    }

    private final Backend backend = new Backend();
    private AnnotationConfigApplicationContext context;
    private App app;
    private int key;

    protected abstract CacheManager newManager();

    private static <T> CompletableFuture<T> onNewThread(Supplier<T> work) {
        return CompletableFuture.supplyAsync(work, task -> new Thread(task).start());
    }

    @BeforeAll
    final void start() {
        CacheManager manager = newManager();
        context = new AnnotationConfigApplicationContext();
        TestPropertyValues.of(
                        "resilience.features.feature.standalone=true",
                        "resilience.rate-limits.limit.rate=1000/s",
                        "resilience.rate-limits.limit.standalone=true")
                .applyTo(context);
        context.registerBean(Backend.class, () -> backend);
        context.registerBean(CacheManager.class, () -> manager);
        context.register(
                Caching.class,
                Features.class,
                Sections.class,
                Pages.class,
                Unrelated.class,
                ResilienceAutoConfiguration.class);
        context.refresh();
        app = new App(
                context.getBean(Features.class),
                context.getBean(Sections.class),
                context.getBean(Pages.class),
                context.getBean(Resilience.class),
                backend);
    }

    @AfterAll
    final void stop() {
        if (context != null) {
            context.close();
        }
    }

    @BeforeEach
    final void takeNewKey() {
        key = KEYS.incrementAndGet();
    }

    private void assertCached(Supplier<List<String>> read) {
        // Some caches store in the background.
        Awaitility.await()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(10))
                .untilAsserted(() -> {
                    int before = backend.calls.get();
                    assertThat(read.get()).isEqualTo(REAL);
                    assertThat(backend.calls).hasValue(before);
                });
    }

    @ParameterizedTest
    @EnumSource
    final void aFallbacksAnswerIsNotCachedAndTheRealValueIs(Route route) {
        backend.down.add(key);
        assertThat(route.read.apply(app, key)).isEmpty();
        backend.down.remove(key);
        assertThat(route.read.apply(app, key)).isEqualTo(REAL);
        assertCached(() -> route.read.apply(app, key));
    }

    @Test
    final void aStaleValueIsNotCached() {
        app.features.stale(key);
        backend.down.add(key);
        assertThat(app.sections.plain(key, () -> app.features.stale(key))).isEqualTo(REAL);
        assertThat(app.sections.plain(key, () -> List.of("new"))).containsExactly("new");
    }

    @Test
    final void aResultMadeWithoutAFeatureThatWasOffIsNotCached() {
        app.resilience.change("features.bare.state", "off");
        app.sections.plain(key, () -> {
            assertThatThrownBy(() -> app.features.bare(key)).isInstanceOf(FeatureOffException.class);
            return List.of();
        });
        assertThat(app.sections.plain(key, () -> REAL)).isEqualTo(REAL);
    }

    @Test
    final void anUpdateThatIsNotStoredEvictsTheOldEntry() {
        Supplier<List<String>> read = () -> Route.A_CALLER.read.apply(app, key);
        assertCached(read);
        backend.down.add(key);
        assertThat(app.sections.update(key, () -> app.features.list(key))).isEmpty();
        Awaitility.await()
                .pollDelay(Duration.ZERO)
                .untilAsserted(() -> assertThat(app.sections.plain(key, () -> List.of("new")))
                        .containsExactly("new"));
    }

    @Test
    final void aHealthyPartOfADegradedResultIsCached() {
        int healthy = KEYS.incrementAndGet();
        backend.down.add(key);
        app.pages.plain(key, () -> {
            app.features.list(key);
            return Route.A_CALLER.read.apply(app, healthy);
        });
        assertStored("sections", healthy);
    }

    @Test
    final void aResultIsCachedAlthoughAFeatureWasDegradedMeanwhileForSomeoneElse() {
        int other = KEYS.incrementAndGet();
        backend.down.add(other);
        app.sections.plain(key, () -> {
            onNewThread(() -> Route.A_CALLER.read.apply(app, other)).join();
            return REAL;
        });
        assertStored("sections", key);
        context.getBean(Unrelated.class).plain(key, () -> {
            onNewThread(() -> app.features.list(other)).join();
            return REAL;
        });
        assertStored("unrelated", key);
    }

    private void assertStored(String cache, int stored) {
        Awaitility.await()
                .pollDelay(Duration.ZERO)
                .until(() -> context.getBean(CacheManager.class).getCache(cache).get(stored) != null);
    }

    @Test
    final void aCallerWhoWaitedForADegradedLoadComputesItsOwnResult() {
        backend.down.add(key);
        CompletableFuture<Void> loading = new CompletableFuture<>();
        CompletableFuture<Void> go = new CompletableFuture<>();
        CompletableFuture<List<String>> first = app.sections.syncFuture(key, () -> {
            loading.complete(null);
            CompletableFuture<List<String>> part = app.features.future(key);
            return go.thenCompose(ignored -> part);
        });
        loading.join();
        CompletableFuture<List<String>> second =
                app.sections.syncFuture(key, () -> CompletableFuture.completedFuture(REAL));
        go.complete(null);
        assertThat(first.join()).isEmpty();
        assertThat(second.join()).isEqualTo(REAL);
    }

    @Test
    final void theMethodsOwnExceptionReachesTheCallerOfASynchronizedLoad() {
        backend.down.add(key);
        assertThatThrownBy(() -> app.sections.sync(key, () -> backend.load(key)))
                .hasMessage("down");
    }
}
