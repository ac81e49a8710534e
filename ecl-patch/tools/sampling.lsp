;;;; sampling.lsp - running some forms under the sampler, and what that measured
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "GFCACHE")

(defstruct (sample (:type list) (:constructor nil) (:copier nil))
  nanoseconds
  subject                               ; the address of what last took a slow path in its thread
  whole-p)                              ; the frames follow, innermost first

(defun sample-frames (sample)
  (cdddr sample))

(defstruct (run (:type list) (:copier nil))
  samples
  (cpu 0)                               ; of the whole process, in nanoseconds
  (tails 0)                             ; what threads used after their last samples
  (marking 0)                           ; what the collector's own threads used
  calls)                                ; an alist, if they were counted

(defun marking-time ()
  "Boehm's helpers take no signal. From version 8.2 on they have names."
  (loop for task in (ignore-errors (directory "/proc/self/task/*/" :resolve-symlinks nil))
        when (starts-with-p "GC-marker" (ignore-errors (with-open-file (in (merge-pathnames "comm" task)) (read-line in))))
          sum (clos::cpu-time (parse-integer (first (last (pathname-directory task)))))))

(defun call-sampling (function calls-p finish)
  "Returns the values of FUNCTION. However that ends, FINISH then gets the run."
  (let ((started nil) (run (make-run :marking (marking-time))))
    (flet ((sample ()
             (unless started
               (error "A profile is being taken already. It covers all threads, so there is one at a time."))
             (when calls-p
               (clos::start-counting))
             (clos::call-sampled function)))
      ;; No interrupt may come between the start and its cleanup, or into that.
      (unwind-protect
           (mp::without-interrupts
             (unwind-protect
                  (progn (setf started (clos::start-sampling)
                               (run-cpu run) (clos::cpu-time nil))
                         (mp::allow-with-interrupts (mp::with-restored-interrupts (sample))))
               (when started
                 (setf (run-cpu run) (- (clos::cpu-time nil) (run-cpu run)))
                 (unwind-protect (setf (run-calls run) (and calls-p (clos::stop-counting)))
                   (setf (values (run-samples run) (run-tails run)) (clos::stop-sampling))))))
        (when started
          (setf (run-marking run) (max 0 (- (marking-time) (run-marking run))))
          (funcall finish run))))))
