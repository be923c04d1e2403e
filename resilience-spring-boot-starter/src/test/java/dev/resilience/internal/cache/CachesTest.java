package dev.resilience.internal.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Apps;
import dev.resilience.Server;
import dev.resilience.annotation.Degradable;
import dev.resilience.core.Resilience;
import io.reactivex.rxjava3.core.Observable;
import io.reactivex.rxjava3.core.Single;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import javax.cache.annotation.CacheRemoveAll;
import javax.cache.annotation.CacheResult;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.WebApplicationType;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.caffeine.CaffeineCacheManager;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.cache.interceptor.KeyGenerator;
import org.springframework.cache.transaction.TransactionAwareCacheManagerProxy;
import org.springframework.context.annotation.Bean;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.ConnectableFlux;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class CachesTest {
    @Nested
    class InAMap extends CachesContract {
        @Override
        protected CacheManager newManager() {
            return new ConcurrentMapCacheManager();
        }
    }

    @Nested
    class InCaffeine extends CachesContract {
        @Override
        protected CacheManager newManager() {
            CaffeineCacheManager manager = new CaffeineCacheManager();
            manager.setAsyncCacheMode(true);
            return manager;
        }
    }

    @Nested
    class BehindATransactionAwareManager extends CachesContract {
        @Override
        protected CacheManager newManager() {
            return new TransactionAwareCacheManagerProxy(new ConcurrentMapCacheManager());
        }
    }

    static class Prices {
        @Degradable(name = "prices", fallback = "unknown")
        public String price() {
            return "real";
        }

        @Degradable(name = "prices", fallback = "unknown")
        @Cacheable(cacheNames = "own", cacheManager = "second")
        public String cached() {
            return "real";
        }

        String unknown() {
            return "unknown";
        }
    }

    @EnableCaching(order = 0)
    static class Customized implements CachingConfigurer {
        final CacheManager first = new ConcurrentMapCacheManager();

        @Override
        public CacheManager cacheManager() {
            return first;
        }

        @Override
        public KeyGenerator keyGenerator() {
            return (target, method, arguments) -> method.getName();
        }

        @Bean
        ConcurrentMapCacheManager second() {
            return new ConcurrentMapCacheManager();
        }
    }

    static class Labels {
        @Cacheable("labels")
        public String label() {
            return "label";
        }
    }

    static class Feeds {
        @CacheEvict(cacheNames = "labels", beforeInvocation = true)
        public ConnectableFlux<String> reopen() {
            return Flux.just("news").publish();
        }
    }

    @Test
    void aMethodMayReturnASubtypeOfAPublisher() {
        Apps.with(Customized.class, Feeds.class)
                .run(context -> assertThat(context.getBean(Feeds.class)
                                .reopen()
                                .autoConnect()
                                .blockFirst())
                        .isEqualTo("news"));
    }

    @Test
    void theApplicationsOwnOrderManagersAndKeysAllHold() {
        Apps.with(Customized.class, Prices.class, Labels.class).run(context -> {
            Resilience resilience = context.getBean(Resilience.class);
            resilience.change("features.prices.state", "off");
            assertThat(context.getBean(Prices.class).cached()).isEqualTo("unknown");
            resilience.reset("features.prices.state");
            assertThat(context.getBean(Prices.class).cached()).isEqualTo("real");
            assertThat(context.getBean(ConcurrentMapCacheManager.class)
                            .getCache("own")
                            .get("cached", String.class))
                    .isEqualTo("real");
            context.getBean(Labels.class).label();
            assertThat(context.getBean(Customized.class)
                            .first
                            .getCache("labels")
                            .get("label", String.class))
                    .isEqualTo("label");
        });
    }

    @EnableCaching
    static class Streams {
        @Cacheable(cacheNames = "single", key = "1")
        public Single<String> single(Callable<String> work) {
            return Single.fromCallable(work);
        }

        @Cacheable(cacheNames = "observable", key = "1")
        public Observable<String> observable(Callable<String> work) {
            return Observable.fromCallable(work);
        }
    }

    @Test
    void anyReactiveTypeThatSpringCachesStoresNoFallback() {
        Apps.with(Streams.class, Prices.class)
                .withBean("second", CacheManager.class, ConcurrentMapCacheManager::new)
                .run(context -> {
                    Streams streams = context.getBean(Streams.class);
                    Callable<String> price = context.getBean(Prices.class)::price;
                    Function<Callable<String>, List<String>> read = work -> List.of(
                            streams.single(work).blockingGet(),
                            streams.observable(work).blockingSingle());
                    context.getBean(Resilience.class).change("features.prices.state", "off");
                    assertThat(read.apply(price)).containsExactly("unknown", "unknown");
                    context.getBean(Resilience.class).reset("features.prices.state");
                    assertThat(read.apply(price)).containsExactly("real", "real");
                    assertThat(read.apply(() -> "not cached")).containsExactly("real", "real");
                });
    }

    @EnableCaching
    static class Tags {
        private final Prices prices;

        Tags(Prices prices) {
            this.prices = prices;
        }

        @CacheResult(cacheName = "tags", exceptionCacheName = "errors")
        public String tag() {
            return prices.price();
        }

        @CacheRemoveAll(cacheName = "tags")
        public String reprint() {
            return prices.price();
        }
    }

    @Test
    void jcachesAnnotationsStoreNoFallbackAndStillEvict() {
        Apps.with(Tags.class, Prices.class)
                .withBean(CacheManager.class, ConcurrentMapCacheManager::new)
                .run(context -> {
                    Resilience resilience = context.getBean(Resilience.class);
                    Tags tags = context.getBean(Tags.class);
                    resilience.change("features.prices.state", "off");
                    assertThat(tags.tag()).isEqualTo("unknown");
                    resilience.reset("features.prices.state");
                    assertThat(tags.tag()).isEqualTo("real");
                    resilience.change("features.prices.state", "off");
                    assertThat(tags.tag()).isEqualTo("real");
                    tags.reprint();
                    assertThat(tags.tag()).isEqualTo("unknown");
                });
    }

    /** It looks its feature up, so that only the context can connect the two. */
    @RestController
    @EnableCaching
    static class Page {
        private final ObjectProvider<Prices> prices;
        private final AsyncTaskExecutor executor;

        Page(ObjectProvider<Prices> prices, @Qualifier("applicationTaskExecutor") AsyncTaskExecutor executor) {
            this.prices = prices;
            this.executor = executor;
        }

        @Bean
        static CacheManager caches() {
            return new ConcurrentMapCacheManager();
        }

        @GetMapping("/executor")
        @Cacheable("executor")
        public CompletableFuture<String> onExecutor() {
            return CompletableFuture.supplyAsync(prices.getObject()::price, executor);
        }

        @GetMapping("/mono")
        @Cacheable("mono")
        public Mono<String> inMono() {
            return Mono.fromSupplier(prices.getObject()::price);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SERVLET", "REACTIVE"})
    void aRequestsWorkIsFollowedToOtherThreads(WebApplicationType stack) {
        try (Server server = new Server(stack, List.of(Page.class, Prices.class))) {
            Resilience resilience = server.bean(Resilience.class);
            for (String path : List.of("/executor", "/mono")) {
                resilience.change("features.prices.state", "off");
                assertThat(server.get(path).body()).isEqualTo("unknown");
                resilience.reset("features.prices.state");
                assertThat(server.get(path).body()).as(path).isEqualTo("real");
                resilience.change("features.prices.state", "off");
                assertThat(server.get(path).body()).as(path).isEqualTo("real");
            }
        }
    }
}
