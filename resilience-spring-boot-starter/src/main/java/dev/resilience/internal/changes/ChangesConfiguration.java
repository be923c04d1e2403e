package dev.resilience.internal.changes;

import dev.resilience.changes.ChangeStore;
import dev.resilience.changes.Version;
import dev.resilience.internal.http.HttpRules;
import dev.resilience.internal.methods.GuardCompiler;
import dev.resilience.internal.redis.RedisSupport;
import dev.resilience.internal.settings.SettingsTree;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.audit.listener.AuditApplicationEvent;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.ConfigurableEnvironment;

/** Run-time changes and their store. A {@link ChangeStore} bean replaces the built-in stores. */
@Configuration(proxyBeanMethods = false)
public final class ChangesConfiguration {
    private static final Log LOG = LogFactory.getLog(ChangeService.class);

    @Bean
    StoreSettings resilienceStoreSettings(SettingsTree tree) {
        return tree.section("store", StoreSettings.class);
    }

    @Bean
    ChangeService resilienceChanges(
            GuardCompiler compiler,
            SettingsTree tree,
            StoreSettings settings,
            ObjectProvider<ChangeStore> stores,
            RedisSupport redis,
            ObjectProvider<HttpRules> rules,
            ApplicationEventPublisher events) {
        ChangeStore store = stores.getIfAvailable();
        boolean inRedis = store == null && settings.type() == StoreSettings.Type.REDIS;
        if (store == null && settings.type() == StoreSettings.Type.FILE) {
            store = new FileStore(Path.of(Objects.requireNonNull(settings.path())));
        } else if (inRedis) {
            try {
                store = redis.store();
            } catch (IllegalArgumentException e) {
                tree.report("resilience.store.type is redis: " + e.getMessage());
            }
        } else if (store == null && settings.path() != null) {
            LOG.warn(
                    "resilience.store.path has no effect, and changes are lost at a restart, until resilience.store.type is file.");
        }
        RuleCatalog catalog = new RuleCatalog(compiler.engine(), compiler.ruleUsages(), rules.getIfAvailable(), tree);
        ChangeService changes =
                new ChangeService(catalog, store, settings.skipped(), version -> publish(version, events));
        if (inRedis) {
            redis.reportStoreFailure(changes::storeFailure);
        }
        return changes;
    }

    @Bean
    RefreshListener resilienceRefreshListener(
            GuardCompiler compiler, ChangeService changes, SettingsTree tree, ConfigurableEnvironment environment) {
        return new RefreshListener(compiler, changes, tree, environment);
    }

    /** Boot keeps the audit event only if there is an {@code AuditEventRepository} bean. */
    private static void publish(Version version, ApplicationEventPublisher events) {
        LOG.info((version.local() ? "Local version " : "Version ") + version.version() + ", " + version.action()
                + " by " + version.by()
                + (version.reason() == null ? "" : " (" + version.reason() + ")") + ": "
                + version.edits().stream().map(Version.Edit::key).toList());
        for (Object event : List.of(
                new AuditApplicationEvent(
                        version.at(), version.by(), "RESILIENCE_CHANGE", new LinkedHashMap<>(version.toMap())),
                version)) {
            try {
                events.publishEvent(event);
            } catch (Throwable e) {
                LOG.warn("A listener failed. The change is still applied.", e);
            }
        }
    }
}
