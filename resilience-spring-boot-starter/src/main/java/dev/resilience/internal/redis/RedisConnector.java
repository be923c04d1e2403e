package dev.resilience.internal.redis;

import dev.resilience.internal.support.PrivateField;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisNoScriptException;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.api.async.RedisScriptingAsyncCommands;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.metrics.CommandLatencyRecorder;
import io.lettuce.core.resource.ClientResources;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/**
 * Our own connection, with the application's addresses, credentials, TLS and threads. It never reconnects, so it has no
 * queue of commands to replay. Each new connection looks up the master, or the cluster's nodes, again.
 */
final class RedisConnector implements AutoCloseable {
    /** An error code of Redis's own, such as OOM, or an error inside a script. Proxies use ERR, or no code. */
    private static final Pattern FROM_REDIS = Pattern.compile("^(?!ERR )[A-Z]{3,} |user_script");

    private final ClientResources resources;
    private final LettuceConnectionFactory factory;
    private final RedisScriptingAsyncCommands<String, String> commands;

    /** If the client's shutdown closed them, each node's connection would be closed twice, with a warning. */
    private Runnable closeNodes = () -> {};

    /** Throws {@link IllegalArgumentException} if the application has no usable Redis settings. */
    static Supplier<RedisConnector> fromApplication(ListableBeanFactory beans, Duration backgroundTimeout) {
        if (!(beans.getBeanProvider(RedisConnectionFactory.class).getIfUnique()
                instanceof LettuceConnectionFactory theirs)) {
            throw new IllegalArgumentException("sharing needs one LettuceConnectionFactory bean, or a @Primary one."
                    + " Spring Boot creates it from spring.data.redis, unless client-type is jedis.");
        }
        // No getter reveals a static master/replica setup, and the other getters would return localhost.
        PrivateField<RedisConfiguration> configuration = PrivateField.optional(
                LettuceConnectionFactory.class.getName(),
                "configuration",
                RedisConfiguration.class,
                "a static list of master and replicas is not detected. With such a list, sharing would connect to localhost");
        if (configuration.read(theirs) instanceof RedisStaticMasterReplicaConfiguration) {
            throw new IllegalArgumentException("sharing cannot use a static list of master and replicas."
                    + " Name the master alone, or use Sentinel or Cluster.");
        }
        return () -> new RedisConnector(theirs, backgroundTimeout);
    }

    @SuppressWarnings("deprecation") // What replaces async() is not in the Lettuce of Boot 3.5.
    private RedisConnector(LettuceConnectionFactory theirs, Duration backgroundTimeout) {
        RedisConfiguration servers = Stream.<RedisConfiguration>of(
                        theirs.getClusterConfiguration(),
                        theirs.getSentinelConfiguration(),
                        theirs.getSocketConfiguration())
                .filter(Objects::nonNull)
                .findFirst()
                .orElseGet(theirs::getStandaloneConfiguration);
        resources = untraced(theirs.getRequiredNativeClient().getResources());
        factory = new LettuceConnectionFactory(servers, settings(theirs, resources, backgroundTimeout));
        factory.start();
        try {
            AbstractRedisClient client = factory.getRequiredNativeClient();
            if (client instanceof RedisClusterClient cluster) {
                StatefulRedisClusterConnection<String, String> nodes = cluster.connect();
                closeNodes = nodes::close;
                commands = connectToMasters(nodes).async();
            } else {
                commands = ((RedisClient) client).connect().async();
            }
        } catch (RuntimeException e) {
            // The handshake's timer is still set, and logs an error if its event loop has ended with the last client.
            CompletableFuture.delayedExecutor(2 * backgroundTimeout.toMillis(), TimeUnit.MILLISECONDS)
                    .execute(this::close);
            throw e;
        }
    }

    /** A tracing span for each heartbeat and each decision would flood the application's traces. */
    private static ClientResources untraced(ClientResources theirs) {
        return ClientResources.builder()
                .eventLoopGroupProvider(theirs.eventLoopGroupProvider())
                .eventExecutorGroup(theirs.eventExecutorGroup())
                .timer(theirs.timer())
                .addressResolverGroup(theirs.addressResolverGroup())
                .socketAddressResolver(theirs.socketAddressResolver())
                .nettyCustomizer(theirs.nettyCustomizer())
                .commandLatencyRecorder(CommandLatencyRecorder.disabled())
                .build();
    }

    private static LettuceClientConfiguration settings(
            LettuceConnectionFactory factory, ClientResources resources, Duration backgroundTimeout) {
        LettuceClientConfiguration theirs = factory.getClientConfiguration();
        ClientOptions given = theirs.getClientOptions().orElseGet(ClientOptions::create);
        ClientOptions.Builder options = factory.isClusterAware() ? ClusterClientOptions.builder(given) : given.mutate();
        options.autoReconnect(false)
                .disconnectedBehavior(ClientOptions.DisconnectedBehavior.REJECT_COMMANDS)
                .timeoutOptions(TimeoutOptions.builder().timeoutCommands(false).build())
                .socketOptions(given.getSocketOptions()
                        .mutate()
                        .connectTimeout(backgroundTimeout)
                        .build());
        LettuceClientConfiguration.LettuceClientConfigurationBuilder ours = LettuceClientConfiguration.builder()
                .clientOptions(options.build())
                .clientResources(resources)
                .commandTimeout(backgroundTimeout)
                .shutdownQuietPeriod(Duration.ZERO);
        theirs.getClientName().ifPresent(ours::clientName);
        theirs.getRedisCredentialsProviderFactory().ifPresent(ours::redisCredentialsProviderFactory);
        if (theirs.isUseSsl()) {
            var tls = ours.useSsl().verifyPeer(theirs.getVerifyMode());
            if (theirs.isStartTls()) {
                tls.startTls();
            }
        }
        return ours.build();
    }

    /**
     * Connects to each master now, or the first call to it would spend its budget on a handshake. A master that is down
     * is detected by later calls.
     */
    private static StatefulRedisClusterConnection<String, String> connectToMasters(
            StatefulRedisClusterConnection<String, String> cluster) {
        CompletableFuture.allOf(cluster.getPartitions().stream()
                        .filter(node -> !node.hasNoSlots())
                        .map(node -> cluster.getConnectionAsync(
                                node.getUri().getHost(), node.getUri().getPort()))
                        .toArray(CompletableFuture<?>[]::new))
                .exceptionally(unreachable -> null)
                .join();
        return cluster;
    }

    /** Never blocks or throws. It takes one round trip once the server has cached the script. */
    CompletableFuture<List<Object>> run(LuaScript script, String key, String... arguments) {
        String[] keys = {key};
        try {
            return commands.<List<Object>>evalsha(script.sha(), ScriptOutputType.MULTI, keys, arguments)
                    .toCompletableFuture()
                    .exceptionallyCompose(error -> error instanceof RedisNoScriptException
                            ? commands.eval(script.text(), ScriptOutputType.MULTI, keys, arguments)
                            : CompletableFuture.failedFuture(error));
        } catch (RuntimeException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    /** Whether the server answered with an error, as opposed to not answering. */
    static boolean isErrorReply(Throwable error) {
        return NestedExceptionUtils.getMostSpecificCause(error) instanceof RedisCommandExecutionException;
    }

    /** Whether Redis itself refused the command. A proxy's error may only mean that its own wait for Redis ended. */
    static boolean isRefusal(Throwable error) {
        return NestedExceptionUtils.getMostSpecificCause(error) instanceof RedisCommandExecutionException reply
                && FROM_REDIS.matcher(String.valueOf(reply.getMessage())).find();
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // The application owns the threads, so there is nothing to wait for.
    public void close() {
        closeNodes.run();
        factory.destroy();
        resources.shutdown();
    }
}
