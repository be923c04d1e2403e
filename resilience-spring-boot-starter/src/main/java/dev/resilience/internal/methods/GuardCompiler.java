package dev.resilience.internal.methods;

import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.core.spi.settings.SettingsException;
import dev.resilience.internal.settings.SettingsTree;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * Decides when guards are compiled, one {@link Compilation} at a time, and stops start-up with all the mistakes. It
 * starts from the declared types of all beans, including lazy ones. A class that becomes known only when its bean is
 * created is compiled at that time. After start-up, its mistakes fail its own beans and no others.
 */
public final class GuardCompiler {
    /** The prefix of a client's name if the client is an HTTP rule. */
    public static final String RULE = "HTTP rule ";

    private static final Log LOG = LogFactory.getLog(GuardCompiler.class);

    private final SettingsTree tree;
    private final GuardedMethods methods;
    private final Engine engine;
    private final ConfigurableListableBeanFactory beans;
    private final MethodPlanner planner;
    private final GuardUsages usages = new GuardUsages();
    private final RuleUsages ruleUsages;
    private final ReentrantLock lock = new ReentrantLock();
    private final Set<GuardedClass> compiling = new HashSet<>();
    private final GuardInventory inventory;
    private volatile StatedSettings latest;
    private boolean scanned;
    private boolean finished;

    /** A bean that applies guards to something other than methods. It calls {@link #use} as it is constructed. */
    public interface Client {
        /** Called once the guards are defined. The client reports its mistakes to the settings tree. */
        void bind();
    }

    public GuardCompiler(
            SettingsTree tree, GuardedMethods methods, Engine engine, ConfigurableListableBeanFactory beans) {
        this.tree = tree;
        this.latest = new StatedSettings(tree, usages);
        this.methods = methods;
        this.engine = engine;
        this.beans = beans;
        this.ruleUsages = new RuleUsages(engine);
        this.inventory = new GuardInventory(engine, tree, usages, ruleUsages, () -> latest, lock);
        this.planner = new MethodPlanner(tree, engine, beans, tree::report);
        engine.sections().forEach(section -> planner.attempt(() -> section.restate(tree.claim(section.key())), ""));
    }

    public RuleUsages ruleUsages() {
        return ruleUsages;
    }

    public GuardInventory inventory() {
        return inventory;
    }

    public Engine engine() {
        return engine;
    }

    /**
     * Records that a client uses a name. The guard will be defined if it has an entry, or if the client gives settings.
     */
    public void use(GuardKind kind, String name, String user, Map<String, SettingValue> stated) {
        SettingsTree.Id id = SettingsTree.Id.of(kind, name);
        SettingsTree.Entry entry = tree.entries().get(id);
        usages.addClient(id, user, stated);
        if (entry != null || !stated.isEmpty()) {
            usages.require(kind, entry != null ? entry.name() : name);
        }
    }

    /**
     * Records that a client uses the guards of every kind that have this name. It may be called at any time: after
     * start-up, the guards are defined at once.
     *
     * @param required a kind whose guard is defined even if it has no entry
     */
    public void useAll(String name, String user, @Nullable GuardKind required) {
        lock.lock();
        try {
            for (GuardKind kind : GuardKind.all()) {
                SettingsTree.Id id = SettingsTree.Id.of(kind, name);
                if (kind.equals(required) || tree.entries().containsKey(id)) {
                    usages.require(kind, name);
                    if (finished && Compilation.defined(engine, kind, name).isEmpty()) {
                        engine.define(kind, name, latest.ofGuard(id));
                    }
                    Compilation.defined(engine, kind, name)
                            .ifPresent(guard -> ruleUsages.setOnlyForRules(guard, false));
                }
                usages.addClient(id, user, Map.of());
            }
        } finally {
            lock.unlock();
        }
    }

    /**
     * Compiles everything that has been found so far, and throws {@code SettingsException} if anything has a mistake.
     */
    public void compile() {
        compile(false);
    }

    /**
     * Compiles this class, and during start-up everything else that has been found. It throws as {@link #compile()}
     * does.
     */
    void compile(GuardedClass type) {
        lock.lock();
        try {
            if (!finished) {
                compile(false);
            } else if (!type.isCompiled() && compiling.add(type)) { // Finding a fallback's type can create a bean.
                try {
                    Set<String> mistakes = new LinkedHashSet<>();
                    new Compilation(new MethodPlanner(tree, engine, beans, mistakes::add), latest, ruleUsages)
                            .late(type, mistakes);
                } finally {
                    compiling.remove(type);
                }
            }
        } finally {
            lock.unlock();
        }
    }

    /** The last check of start-up. Every singleton exists now, so what is still unused is a mistake. */
    public void finish() {
        new BeanTypes(beans, methods).createGuardedProducts();
        beans.getBeanProvider(ProxyCheck.class).ifAvailable(check -> tree.report(check.checkSingletons(methods)));
        compile(true);
        tree.unknown(true).forEach(LOG::warn);
        usages.unusedIn(tree).descriptions().forEach(LOG::warn);
    }

    private void compile(boolean finalCheck) {
        lock.lock();
        try {
            List<Client> clients = List.of();
            if (!scanned) {
                scanned = true;
                clients = beans.getBeanProvider(Client.class).stream().toList();
                new BeanTypes(beans, methods).scan();
                tree.entries().forEach(this::defineFromEntry);
            }
            if (!finished) {
                new Compilation(planner, latest, ruleUsages).atStartUp(methods.takeUncompiled());
            }
            finished |= finalCheck;
            if (finalCheck && tree.mistakes().isEmpty()) {
                planner.checkFallbackCycles(usages.methods(), usages.methods());
            }
            clients.forEach(Client::bind);
            Set<String> mistakes = new LinkedHashSet<>(tree.mistakes());
            if (finalCheck || !mistakes.isEmpty()) {
                mistakes.addAll(tree.unknown(false));
                mistakes.addAll(usages.unusedIn(tree).mistakes(methods, beans));
            }
            if (!mistakes.isEmpty()) {
                throw new SettingsException(mistakes);
            }
        } finally {
            lock.unlock();
        }
    }

    /** Only a standalone entry is defined by itself. Any other may need settings from an annotation not yet seen. */
    private void defineFromEntry(SettingsTree.Id id, SettingsTree.Entry entry) {
        if (UnusedEntries.isStandalone(entry) && !tree.isFaulty(id)) {
            usages.require(entry.kind(), entry.name());
        }
    }

    /**
     * Replaces the settings after a refresh, so that a class that is compiled later does not bring the old ones back.
     */
    public void refreshed(SettingsTree fresh) {
        latest = new StatedSettings(fresh, usages);
    }
}
