package dev.resilience.internal.bootstrap;

import static org.springframework.aot.hint.MemberCategory.INVOKE_PUBLIC_CONSTRUCTORS;
import static org.springframework.aot.hint.MemberCategory.INVOKE_PUBLIC_METHODS;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.aot.hint.TypeReference;
import org.springframework.context.annotation.ClassPathScanningCandidateComponentProvider;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** Registers the native-image hints for the starter's own use of reflection, proxies and resources. */
final class StarterHints implements RuntimeHintsRegistrar {
    /**
     * Types of optional libraries whose public methods are called by reflection. In this file, ~ stands for
     * "org.springframework.".
     */
    private static final String REFLECTIVELY_CALLED = """
            java.util.concurrent.Executors
            java.sql.Connection org.postgresql.PGConnection org.mariadb.jdbc.Connection com.mysql.cj.Query
            io.r2dbc.spi.Connection io.r2dbc.spi.Statement io.r2dbc.spi.Batch io.r2dbc.spi.Result
            org.apache.catalina.startup.Tomcat org.apache.catalina.connector.Connector
            org.apache.coyote.AbstractProtocol org.apache.tomcat.util.threads.ThreadPoolExecutor
            org.eclipse.jetty.server.Server org.eclipse.jetty.util.thread.QueuedThreadPool
            org.eclipse.jetty.util.thread.VirtualThreadPool
            org.eclipse.jetty.ee10.servlet.ServletApiRequest org.eclipse.jetty.ee11.servlet.ServletApiRequest
            ~boot.tomcat.TomcatWebServerFactory ~boot.web.embedded.tomcat.TomcatServletWebServerFactory
            ~boot.web.embedded.tomcat.TomcatReactiveWebServerFactory
            ~boot.jetty.JettyWebServer ~boot.web.embedded.jetty.JettyWebServer
            ~boot.tomcat.TomcatWebServer ~boot.web.embedded.tomcat.TomcatWebServer
            ~boot.web.server.context.WebServerInitializedEvent ~boot.web.context.WebServerInitializedEvent
            ~boot.restclient.RestTemplateBuilder ~boot.web.client.RestTemplateBuilder
            ~boot.health.contributor.Health ~boot.health.contributor.Health$Builder
            ~boot.actuate.health.Health ~boot.actuate.health.Health$Builder
            ~http.client.support.HttpAccessor ~http.client.support.InterceptingHttpAccessor
            ~web.client.RestTemplate ~web.client.RestClient$Builder ~web.client.RestClientResponseException
            ~web.reactive.function.client.WebClientResponseException feign.FeignException
            dev.resilience.internal.feign.FeignCapability dev.resilience.internal.cloud.FeignFallbacks
            io.grpc.StatusRuntimeException io.grpc.StatusException io.grpc.Status kotlin.Result
            ~security.oauth2.jwt.Jwt ~security.oauth2.core.OAuth2AuthenticatedPrincipal
            ~security.oauth2.core.ClaimAccessor ~security.web.csrf.CsrfToken ~security.web.server.csrf.CsrfToken
            """;

    /** The private fields of libraries that the starter reads or writes, by class. */
    private static final Map<String, String> FIELDS = Map.ofEntries(
            Map.entry("io.r2dbc.pool.ConnectionPool", "maxAcquireTime"),
            Map.entry("org.apache.catalina.core.StandardPipeline", "first"),
            Map.entry("io.r2dbc.pool.PooledConnection", "ref"),
            Map.entry("~web.client.DefaultRestClientBuilder", "requestFactory"),
            Map.entry("~web.client.DefaultRestClient", "clientRequestFactory"),
            Map.entry("~http.client.support.HttpAccessor", "requestFactory"),
            Map.entry("org.postgresql.jdbc.PgConnection", "queryExecutor"),
            Map.entry("org.postgresql.core.QueryExecutorBase", "pgStream"),
            Map.entry("org.postgresql.core.PGStream", "connection"),
            Map.entry("com.mysql.cj.jdbc.ha.MultiHostMySQLConnection", "thisAsProxy"),
            Map.entry("com.mysql.cj.jdbc.ha.MultiHostConnectionProxy", "currentConnection isClosed closedExplicitly"),
            Map.entry("com.mysql.cj.jdbc.ha.MultiHostConnectionProxy$JdbcInterfaceProxy", "invokeOn"),
            Map.entry("com.mysql.cj.jdbc.ConnectionImpl", "session"),
            Map.entry("com.mysql.cj.CoreSession", "protocol"),
            Map.entry("com.mysql.cj.protocol.AbstractProtocol", "socketConnection"),
            Map.entry("com.mysql.cj.protocol.AbstractSocketConnection", "mysqlSocket"),
            Map.entry("org.mariadb.jdbc.Connection", "client"),
            Map.entry("org.mariadb.jdbc.client.impl.MultiPrimaryClient", "currentClient"),
            Map.entry("org.mariadb.jdbc.client.impl.StandardClient", "socket"),
            Map.entry("~transaction.support.ResourceHolderSupport", "referenceCount"),
            Map.entry("~scheduling.concurrent.ThreadPoolTaskExecutor", "taskDecorator"),
            Map.entry("~core.task.SimpleAsyncTaskExecutor", "taskDecorator"),
            Map.entry("~data.redis.connection.lettuce.LettuceConnectionFactory", "configuration"),
            Map.entry("feign.DefaultClient", "sslContextFactory hostnameVerifier disableRequestBuffering"),
            Map.entry("feign.Client$Default", "sslContextFactory hostnameVerifier disableRequestBuffering"),
            Map.entry("feign.hc5.ApacheHttp5Client", "client"),
            Map.entry("~cloud.openfeign.FeignCircuitBreakerInvocationHandler", "nullableFallbackFactory"),
            Map.entry("~cloud.openfeign.loadbalancer.FeignBlockingLoadBalancerClient", "delegate"),
            Map.entry("~cloud.openfeign.loadbalancer.RetryableFeignBlockingLoadBalancerClient", "delegate"),
            Map.entry("~http.client.SimpleClientHttpRequest", "connection"),
            Map.entry("~http.client.HttpComponentsClientHttpRequest", "httpRequest"),
            Map.entry("~http.client.JdkClientHttpRequest", "httpClient"),
            Map.entry("~http.client.ReactorClientHttpRequest", "httpClient"),
            Map.entry("~http.client.JettyClientHttpRequest", "request"),
            Map.entry("~http.client.BufferingClientHttpRequestWrapper", "request"),
            Map.entry("~http.client.reactive.JdkClientHttpConnector", "httpClient"),
            Map.entry("~web.reactive.function.client.DefaultWebClientBuilder", "connector"),
            Map.entry("~boot.reactor.netty.NettyReactiveWebServerFactory", "resourceFactory"),
            Map.entry("~boot.web.embedded.netty.NettyReactiveWebServerFactory", "resourceFactory"));

    private static final String AOP = " ~aop.SpringProxy ~aop.framework.Advised ~core.DecoratingProxy";

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
        hints.resources()
                .registerPattern("dev/resilience/internal/redis/*.lua")
                .registerPattern("dev/resilience/internal/console/*")
                .registerResourceBundle("inet.ipaddr.IPAddressResources");

        ReflectionHints reflection = hints.reflection();
        var scanner = new ClassPathScanningCandidateComponentProvider(false);
        scanner.addIncludeFilter((type, readers) ->
                "java.lang.Record".equals(type.getClassMetadata().getSuperClassName())
                        && type.getClassMetadata().getClassName().endsWith("Settings"));
        scanner.findCandidateComponents("dev.resilience")
                .forEach(found -> settings(
                        ClassUtils.resolveClassName(String.valueOf(found.getBeanClassName()), loader), reflection));

        names(REFLECTIVELY_CALLED)
                .forEach(type -> reflection.registerTypeIfPresent(loader, type, INVOKE_PUBLIC_METHODS));
        FIELDS.forEach((type, field) -> reflection.registerTypeIfPresent(
                loader, expand(type), hint -> names(field).forEach(hint::withField)));
        reflection.registerTypeIfPresent(
                loader,
                expand("~jdbc.datasource.lookup.AbstractRoutingDataSource"),
                hint -> hint.withMethod("determineTargetDataSource", List.of(), ExecutableMode.INVOKE));
        Stream.of(
                        "dev.resilience.internal.jdbc.DynamicDataSourceTransactions$Part",
                        "org.mariadb.jdbc.client.Client",
                        "~boot.health.contributor.HealthIndicator",
                        "~boot.actuate.health.HealthIndicator",
                        "~web.client.RestClient$Builder" + AOP,
                        "~web.reactive.function.client.WebClient$Builder" + AOP,
                        "~boot.restclient.RestTemplateCustomizer" + AOP,
                        "~boot.web.client.RestTemplateCustomizer" + AOP)
                .filter(proxy -> names(proxy).allMatch(type -> ClassUtils.isPresent(type, loader)))
                .forEach(proxy -> hints.proxies()
                        .registerJdkProxy(names(proxy).map(TypeReference::of).toArray(TypeReference[]::new)));
    }

    /** A settings record is bound through its constructor, and our own value types through their valueOf methods. */
    private static void settings(Class<?> record, ReflectionHints hints) {
        hints.registerType(record, INVOKE_PUBLIC_CONSTRUCTORS, INVOKE_PUBLIC_METHODS);
        Stream.of(record.getRecordComponents())
                .map(component -> ResolvableType.forType(component.getGenericType()))
                .map(type -> (type.toClass() == Map.class ? type.getGeneric(1) : type).toClass())
                .filter(type -> type.getName().startsWith("dev.resilience."))
                .forEach(type -> hints.registerType(type, INVOKE_PUBLIC_METHODS));
    }

    private static Stream<String> names(String list) {
        return Stream.of(expand(list).strip().split("\\s+"));
    }

    private static String expand(String name) {
        return name.replace("~", "org.springframework.");
    }
}
