export default {
  // Relative, so that the console also works behind a proxy that adds a path prefix.
  base: './',
  logLevel: process.argv.includes('build') ? 'warn' : 'info',
  build: {
    outDir: '../../dist/libs/console',
    emptyOutDir: true,
    // The content security policy allows no data: URLs.
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 600,
    reportCompressedSize: false,
    license: { fileName: 'licenses.md' },
    // "use client" in the libraries means nothing without a server that renders.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
  server: { proxy: { '^/(v1|auth)/': process.env.ENDCAP_URL ?? 'http://127.0.0.1:3000' } },
};
