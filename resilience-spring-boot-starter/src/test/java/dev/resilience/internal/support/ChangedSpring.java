package dev.resilience.internal.support;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Map;
import net.bytebuddy.jar.asm.ClassReader;
import net.bytebuddy.jar.asm.ClassWriter;
import net.bytebuddy.jar.asm.commons.ClassRemapper;
import net.bytebuddy.jar.asm.commons.Remapper;
import org.springframework.beans.BeanUtils;

/** Loads the whole class path again, with some private fields renamed, as a later release of Spring might have them. */
public final class ChangedSpring extends URLClassLoader {
    private final Map<String, String> fieldsByClass;

    private ChangedSpring(Map<String, String> fieldsByClass) throws IOException {
        super(new URL[0], getPlatformClassLoader());
        this.fieldsByClass = fieldsByClass;
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            addURL(new File(entry).toURI().toURL());
        }
    }

    /** Runs the task with these fields renamed. The keys are the simple names of Spring's classes. */
    public static void run(Class<? extends Runnable> task, Map<String, String> fieldsByClass) throws Exception {
        Thread thread = Thread.currentThread();
        ClassLoader before = thread.getContextClassLoader();
        try (ChangedSpring loader = new ChangedSpring(fieldsByClass)) {
            thread.setContextClassLoader(loader);
            BeanUtils.instantiateClass(loader.loadClass(task.getName()).asSubclass(Runnable.class))
                    .run();
        } finally {
            thread.setContextClassLoader(before);
        }
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        String topLevelName = name.replaceAll(".*\\.|\\$.*", "");
        String field = name.startsWith("org.springframework.") ? fieldsByClass.get(topLevelName) : null;
        if (field == null) {
            return super.findClass(name);
        }
        try (InputStream original = getResourceAsStream(name.replace('.', '/') + ".class")) {
            byte[] changed = rename(original, topLevelName, field);
            return defineClass(name, changed, 0, changed.length);
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }

    @SuppressWarnings("deprecation") // The constructor that replaces this one is only in recent versions of ASM.
    private static byte[] rename(InputStream original, String simpleName, String field) throws IOException {
        Remapper renamer = new Remapper() {
            @Override
            public String mapFieldName(String owner, String name, String descriptor) {
                return owner.endsWith("/" + simpleName) && name.equals(field) ? name + "Renamed" : name;
            }
        };
        ClassWriter writer = new ClassWriter(0);
        new ClassReader(original).accept(new ClassRemapper(writer, renamer), 0);
        return writer.toByteArray();
    }
}
